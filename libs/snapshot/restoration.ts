import type { Entry } from '#libs/control-plane/etcd/messages';
import type { Claim, KubeObject, Pod, Service } from '#libs/kube/objects';
import { originKey, originOf, originUid } from '#libs/translate/metadata';
import type { Messages, Objects } from './messages.ts';
import { claimFor, namespaceNamed, restoreClaim, restorePod, restoreService } from './restore-objects.ts';
import { StoredObject } from './stored-object.ts';

const NAMESPACE_KEYS = '/registry/namespaces/';
/** By this object's uid the syncer knows a cluster's data. */
export const IDENTITY_KEY = `${NAMESPACE_KEYS}kube-system`;
const CLAIM_KEYS = '/registry/persistentvolumeclaims/';
const [POD_KEYS, SERVICE_KEYS] = ['/registry/pods/', '/registry/services/specs/'];

// The API server, the controllers and the syncer recreate these.
const RECREATED =
  /^\/registry\/(ranges\/|ipaddresses\/|services\/specs\/(default\/kubernetes|kube-system\/kube-dns)$|configmaps\/([^/]+\/kube-root-ca\.crt|kube-system\/extension-apiserver-authentication)$)/;
const OF_THE_ORIGINAL = /^\/registry\/(certificatesigningrequests|persistentvolumes|minions|leases\/kube-node-lease)\//;

/** A cluster's copies in the super cluster, at the time of a restore. */
export interface Present {
  pods: Pod[];
  services: Service[];
  claims: Claim[];
}

const byOriginUid = <T extends KubeObject>(copies: T[]): Map<string | undefined, T> =>
  new Map(
    copies.filter((copy) => originOf(copy) && !copy.metadata.deletionTimestamp).map((copy) => [originUid(copy), copy]),
  );

/** An object that is being deleted stays as it is. */
function edited<Kind extends keyof Objects>(kind: Kind, value: Buffer, edit: (object: Messages[Kind]) => void): Buffer {
  const stored = StoredObject.parseAs(kind, value);
  if (stored.isBeingDeleted) return value;
  edit(stored.object);
  return stored.encode();
}

/** Fits the objects of a snapshot to what the super cluster has now. */
export class Restoration {
  private readonly pods: Map<string | undefined, Pod>;
  private readonly services: Map<string | undefined, Service>;
  private readonly unclaimed: Map<string | undefined, Claim>;
  private readonly namespaces = new Set(['kube-system']);
  private identity: Entry[] = [];

  constructor(
    { pods, services, claims }: Present,
    private readonly isClone: boolean,
  ) {
    [this.pods, this.services, this.unclaimed] = [byOriginUid(pods), byOriginUid(services), byOriginUid(claims)];
  }

  restore(entry: Entry): Entry[] {
    const { key, value } = entry;
    if (key === IDENTITY_KEY) this.identity = [entry];
    if (key === IDENTITY_KEY || RECREATED.test(key) || (this.isClone && OF_THE_ORIGINAL.test(key))) return [];
    if (key.startsWith(NAMESPACE_KEYS) && !StoredObject.parse(value).isBeingDeleted)
      this.namespaces.add(key.slice(NAMESPACE_KEYS.length));
    return [{ key, value: this.restoredValue(entry) }];
  }

  /** To be written last, so that the syncer never takes half of a snapshot for the cluster. */
  identityEntries(): Entry[] {
    return this.identity;
  }

  /** After the snapshot's own: the claims that are newer than the snapshot, whose volumes would otherwise be deleted. */
  survivors(): Entry[] {
    const claims = [...this.unclaimed.values()];
    const missing = new Set(claims.map((copy) => originOf(copy)?.namespace ?? '')).difference(this.namespaces);
    return [
      ...[...missing].map((name) => ({ key: NAMESPACE_KEYS + name, value: namespaceNamed(name).encode() })),
      ...claims.map((copy) => ({ key: `${CLAIM_KEYS}${originKey(copy)}`, value: claimFor(copy).encode() })),
    ];
  }

  private restoredValue({ key, value }: Entry): Buffer {
    if (key.startsWith(POD_KEYS))
      return edited('Pod', value, (pod) => {
        if (!this.pods.has(pod.metadata.uid)) restorePod(pod);
      });
    if (key.startsWith(SERVICE_KEYS))
      return edited('Service', value, (service) =>
        restoreService(service, this.services.get(service.metadata.uid), !this.isClone),
      );
    if (key.startsWith(CLAIM_KEYS))
      return edited('PersistentVolumeClaim', value, (claim) => {
        restoreClaim(claim, this.unclaimed.get(claim.metadata.uid));
        this.unclaimed.delete(claim.metadata.uid);
      });
    return value;
  }
}
