import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { Scope } from '#libs/domain/policy';
import type { Claim, Volume } from '#libs/kube/objects';
import { copyMetadata } from '../metadata.ts';
import { Refusal } from '../refusal.ts';
import { volumeSize } from './volume.ts';

/** On the copy of a claim that has taken a retained volume, which may be larger than it asks for. */
const VOLUME_SIZE = `${OUR_DOMAIN}/volume-size`;

export const takenSizeOf = (copy: Claim | undefined): number => Number(copy?.metadata.annotations?.[VOLUME_SIZE] ?? 0);

export interface StorageOffer {
  classes: string[];
  hasDefault: boolean;
  /** The volume that the super cluster keeps for this very claim. */
  reserved?: Volume;
  /** Whether a volume is this cluster's, for whichever claim. */
  isOwnVolume: (name: string) => boolean;
}

export function checkClaim(
  { spec }: Claim,
  { classes, hasDefault, reserved, isOwnVolume }: StorageOffer,
  copy?: Claim,
): void {
  const { volumeName, storageClassName, dataSourceRef } = spec;
  const choice = classes.length > 0 ? `Use one of: ${classes.join(', ')}.` : 'The shared cluster offers none.';
  if (dataSourceRef?.namespace) throw new Refusal('spec.dataSourceRef may not name another namespace.');
  if (volumeName) {
    if (volumeName === (copy?.spec.volumeName ?? reserved?.metadata.name)) return;
    throw new Refusal(
      isOwnVolume(volumeName)
        ? `The claim waits for the volume "${volumeName}". Its claimRef must be empty or name this claim, with no other uid, and its class, size and modes must fit.`
        : `The volume "${volumeName}" was not made for this claim. Ask for a StorageClass. ${choice}`,
    );
  }
  // A claim that has its copy keeps it, whatever is on offer by now.
  if (copy ?? reserved) return;
  if (storageClassName === undefined ? hasDefault : classes.includes(storageClassName)) return;
  const problem = storageClassName ? `The StorageClass "${storageClassName}" is not offered` : 'Name a StorageClass';
  throw new Refusal(`${problem}. ${choice}`);
}

export function translateClaim(source: Claim, scope: Scope, offer: StorageOffer, copy?: Claim): Claim {
  checkClaim(source, offer, copy);
  const taken = copy?.spec.volumeName ? undefined : offer.reserved;
  const size = taken ? volumeSize(taken) : takenSizeOf(copy);
  const metadata = copyMetadata(source.metadata, scope);
  if (!size) return { metadata, spec: source.spec };
  return {
    metadata: { ...metadata, annotations: { ...metadata.annotations, [VOLUME_SIZE]: String(size) } },
    spec: { ...source.spec, volumeName: copy?.spec.volumeName ?? taken?.metadata.name },
  };
}
