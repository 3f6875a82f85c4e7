import pLimit from 'p-limit';
import { parseQuantity } from '#libs/contract/kube-quantity';
import type { KubeClient } from '#libs/kube/client';
import { startController } from '#libs/kube/controller';
import { tolerate } from '#libs/kube/kube-error';
import type { Claim, StorageClass, Volume } from '#libs/kube/objects';
import { Reflector } from '#libs/kube/reflector';
import { CLAIMS, STORAGE_CLASSES, VOLUMES } from '#libs/kube/resources';
import { writeWarning } from '#libs/kube/warning';
import { describeError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { NODE_NAME } from '../config.ts';
import { NODE_DIR } from '../isolation.ts';
import { Sandbox } from '../sandbox.ts';
import { DiskSpace } from './disk-space.ts';
import { VolumeDisks, VOLUMES_DIR } from './volume-disks.ts';

const PROVISIONER = 'vcm.io/local';
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
const VOLUME_NAME = /^pvc-[0-9a-f-]{36}$/;

const LOCAL_CLASS: StorageClass = {
  metadata: { name: 'standard', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  provisioner: PROVISIONER,
  volumeBindingMode: 'WaitForFirstConsumer',
  allowVolumeExpansion: true,
};

const volumeNameOf = ({ metadata }: Claim): string => `pvc-${metadata.uid}`;

const isOurs = ({ metadata }: Volume): boolean =>
  metadata.annotations?.[PROVISIONED_BY] === PROVISIONER && VOLUME_NAME.test(metadata.name);

const warn = (client: KubeClient, claim: Claim, reason: string, message: string): Promise<void> =>
  writeWarning(client, CLAIMS, claim, { component: PROVISIONER, reason, message });

function volumeFor(claim: Claim, node: string, { reclaimPolicy }: StorageClass): Volume {
  const { metadata, spec } = claim;
  const name = volumeNameOf(claim);
  const onNode = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [node] }] };
  return {
    metadata: { name, annotations: { [PROVISIONED_BY]: PROVISIONER } },
    spec: {
      storageClassName: spec.storageClassName,
      accessModes: spec.accessModes,
      capacity: spec.resources?.requests,
      persistentVolumeReclaimPolicy: reclaimPolicy,
      claimRef: { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
      local: { path: `${NODE_DIR}/${VOLUMES_DIR}/${name}` },
      nodeAffinity: { required: { nodeSelectorTerms: [onNode] } },
    },
  };
}

async function provision(client: KubeClient, disks: VolumeDisks, claim: Claim): Promise<void> {
  const { annotations } = claim.metadata;
  const node = annotations?.['volume.kubernetes.io/selected-node'];
  if (annotations?.['volume.kubernetes.io/storage-provisioner'] !== PROVISIONER || claim.metadata.deletionTimestamp)
    return;
  const storageClass = await client.get(STORAGE_CLASSES, { name: claim.spec.storageClassName ?? '' });
  if (!storageClass || (!node && storageClass.volumeBindingMode === 'WaitForFirstConsumer')) return;
  if (claim.spec.volumeMode === 'Block' || claim.spec.dataSourceRef)
    return warn(
      client,
      claim,
      'ProvisioningFailed',
      'This StorageClass makes empty file systems: no block devices, clones or restored snapshots.',
    );
  const volume = volumeFor(claim, node ?? NODE_NAME, storageClass);
  try {
    if (disks.space.spare <= 0) throw new Error("The node's disk is full");
    await disks.provide(volume);
  } catch (error) {
    await warn(client, claim, 'ProvisioningFailed', describeError(error));
    throw error;
  }
  await client.create(VOLUMES, volume).catch(tolerate(409));
}

async function expand(client: KubeClient, disks: VolumeDisks, claim: Claim): Promise<void> {
  const { storage = '0' } = claim.spec.resources?.requests ?? {};
  if (claim.status?.phase !== 'Bound' || parseQuantity(claim.status.capacity?.storage ?? '0') >= parseQuantity(storage))
    return;
  const volume = await client.get(VOLUMES, { name: claim.spec.volumeName ?? '' });
  if (!volume || !isOurs(volume)) return;
  if (!(await disks.provide(await client.patch(VOLUMES, volume.metadata, { spec: { capacity: { storage } } }))))
    return warn(
      client,
      claim,
      'FileSystemResizePending',
      'The volume has grown as far as it can while the node runs. It gets its whole size when vcm is next started.',
    );
  await client.patch(CLAIMS, claim.metadata, { status: { capacity: { storage } } }, { subresource: 'status' });
}

async function keepOrReclaim(client: KubeClient, disks: VolumeDisks, volume: Volume): Promise<void> {
  const { metadata, spec, status } = volume;
  if (!isOurs(volume)) return;
  if (status?.phase === 'Released' && spec.persistentVolumeReclaimPolicy === 'Delete') {
    await disks.destroy(metadata.name);
    await client.delete(VOLUMES, metadata);
  } else await disks.provide(volume);
}

/** The default StorageClass: a file system on the node for each claim. Resolves once those that exist are mounted. */
export async function provisionVolumes(
  client: KubeClient,
  sandbox: Sandbox,
  space: DiskSpace,
  log: Logger,
): Promise<AsyncDisposable> {
  const onError = (error: unknown, key: string): void =>
    log.warn({ key, cause: describeError(error) }, 'A volume failed');
  await client.create(STORAGE_CLASSES, LOCAL_CLASS).catch(tolerate(409));
  const controllers = new AsyncDisposableStack();
  const disks = controllers.use(new VolumeDisks(sandbox, space, client));
  const reconcileVolume = (volume: Volume): Promise<void> => keepOrReclaim(client, disks, volume);
  const reconcileClaim = (claim: Claim): Promise<void> =>
    (claim.spec.volumeName ? expand : provision)(client, disks, claim);
  await pLimit(4).map(await client.list(VOLUMES), (volume) =>
    reconcileVolume(volume).catch((error: unknown) => onError(error, volume.metadata.name)),
  );
  controllers.use(startController({ objects: new Reflector(client, CLAIMS), reconcile: reconcileClaim, onError }));
  controllers.use(startController({ objects: new Reflector(client, VOLUMES), reconcile: reconcileVolume, onError }));
  return controllers;
}
