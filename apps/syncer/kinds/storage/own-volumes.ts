import { superNamespace } from '#libs/domain/names';
import { isOwnedBy } from '#libs/domain/ownership';
import { keyOf, type Claim, type Volume } from '#libs/kube/objects';
import type { Reflector } from '#libs/kube/reflector';
import type { Indexer } from '#libs/kube/store';
import { originKey, originUid } from '#libs/translate/metadata';
import { byHolder, holderOf, isToBeRetained, withPolicy } from '#libs/translate/storage/volume';
import type { Session } from '../../engine/session.ts';
import { CLAIMS, REAL_VOLUMES } from '../../engine/watches.ts';

const byReservation: Indexer<Volume> = ({ spec: { claimRef } }) =>
  claimRef?.name && !claimRef.uid ? [keyOf({ namespace: claimRef.namespace, name: claimRef.name })] : [];

/** The volumes of the super cluster that one cluster may see: its own, and those that deleted clusters left to its tenant. */
export class OwnVolumes {
  readonly real: Reflector<Volume>;

  constructor(private readonly session: Session) {
    this.real = session.shared(REAL_VOLUMES);
  }

  has(volume: Volume | undefined): volume is Volume {
    return volume !== undefined && this.holders().includes(holderOf(volume) ?? '');
  }

  get(name: string): Volume | undefined {
    const volume = this.real.get(name);
    return this.has(volume) ? volume : undefined;
  }

  all(): Volume[] {
    return this.holders().flatMap((holder) => this.real.by(byHolder, holder));
  }

  /** Those that are retained, or are about to be. */
  spare(): Volume[] {
    return this.all().filter((volume) => isToBeRetained(volume) && !this.claimOf(volume));
  }

  reservedFor({ metadata: { namespace = '', name } }: Claim): Volume | undefined {
    return this.real.by(
      byReservation,
      keyOf({ namespace: superNamespace(this.session.scope.clusterId, namespace), name }),
    )[0];
  }

  /** The tenant's claim that a volume is bound to. */
  claimOf({ spec }: Volume): Claim | undefined {
    const { session } = this;
    const { namespace, name = '', uid } = spec.claimRef ?? {};
    const copy = session.copies(CLAIMS).reflector.get(keyOf({ namespace, name }));
    if (!copy || copy.metadata.uid !== uid || !isOwnedBy(copy, session.scope)) return undefined;
    const claim = session.watch(CLAIMS).get(originKey(copy) ?? '');
    return claim?.metadata.uid === originUid(copy) ? claim : undefined;
  }

  async patch({ metadata }: Volume, patch: object): Promise<Volume> {
    return this.real.remember(await this.session.host.patch(this.real.resource, metadata, patch));
  }

  retain(volume: Volume): Promise<Volume> {
    return this.patch(volume, withPolicy('Retain'));
  }

  private holders(): string[] {
    const { scope, syncer } = this.session;
    const tenantId = syncer.directory.get(scope.clusterId)?.tenantId;
    return tenantId ? [scope.clusterId, tenantId] : [scope.clusterId];
  }
}

/** Whether the claim that a mirror names is there, according to the API server. */
export async function hasLiveClaim({ tenant }: Session, { spec: { claimRef } }: Volume): Promise<boolean> {
  if (!claimRef?.uid || !claimRef.name || !claimRef.namespace) return false;
  return (
    (await tenant.get(CLAIMS.resource, { namespace: claimRef.namespace, name: claimRef.name }))?.metadata.uid ===
    claimRef.uid
  );
}
