import { chmod, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { KubeClient } from '#libs/kube/client';
import { startController } from '#libs/kube/controller';
import { tolerate } from '#libs/kube/kube-error';
import type { Claim, StorageClass, Volume } from '#libs/kube/objects';
import { Reflector } from '#libs/kube/reflector';
import { CLAIMS, STORAGE_CLASSES, VOLUMES } from '#libs/kube/resources';
import { writeWarning } from '#libs/kube/warning';
import { describeError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { NODE_DIR } from './isolation.ts';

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

function volumeFor(claim: Claim, node: string): Volume {
  const { metadata, spec } = claim;
  const name = volumeNameOf(claim);
  const onNode = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [node] }] };
  return {
    metadata: { name, annotations: { [PROVISIONED_BY]: PROVISIONER } },
    spec: {
      storageClassName: spec.storageClassName,
      accessModes: spec.accessModes,
      capacity: spec.resources?.requests,
      persistentVolumeReclaimPolicy: 'Delete',
      claimRef: { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
      local: { path: `${NODE_DIR}/volumes/${name}` },
      nodeAffinity: { required: { nodeSelectorTerms: [onNode] } },
    },
  };
}

async function provision(client: KubeClient, dir: string, claim: Claim): Promise<void> {
  const node = claim.metadata.annotations?.['volume.kubernetes.io/selected-node'];
  if (!node) return;
  if (claim.spec.volumeMode === 'Block' || claim.spec.dataSourceRef) {
    const message = 'This StorageClass makes empty directories: no block devices, clones or restored snapshots.';
    return writeWarning(client, CLAIMS, claim, { component: PROVISIONER, reason: 'ProvisioningFailed', message });
  }
  const path = join(dir, volumeNameOf(claim));
  await mkdir(path, { recursive: true });
  await chmod(path, 0o777);
  await client.create(VOLUMES, volumeFor(claim, node)).catch(tolerate(409));
}

/** A directory has no size, so only the records grow. */
async function expand(client: KubeClient, claim: Claim): Promise<void> {
  const storage = claim.spec.resources?.requests?.storage;
  if (claim.status?.phase !== 'Bound' || claim.status.capacity?.storage === storage) return;
  await client.patch(VOLUMES, { name: volumeNameOf(claim) }, { spec: { capacity: { storage } } });
  await client.patch(CLAIMS, claim.metadata, { status: { capacity: { storage } } }, { subresource: 'status' });
}

async function reclaim(client: KubeClient, dir: string, { metadata, spec, status }: Volume): Promise<void> {
  const isOurs = metadata.annotations?.[PROVISIONED_BY] === PROVISIONER && VOLUME_NAME.test(metadata.name);
  if (!isOurs || status?.phase !== 'Released' || spec.persistentVolumeReclaimPolicy !== 'Delete') return;
  await rm(join(dir, metadata.name), { recursive: true, force: true });
  await client.delete(VOLUMES, metadata);
}

/** The default StorageClass: a directory on the node for each claim. */
export async function provisionVolumes(client: KubeClient, nodeDir: string, log: Logger): Promise<AsyncDisposable> {
  const dir = join(nodeDir, 'volumes');
  const onError = (error: unknown, key: string): void =>
    log.warn({ key, cause: describeError(error) }, 'A volume failed');
  await client.create(STORAGE_CLASSES, LOCAL_CLASS).catch(tolerate(409));
  const controllers = new AsyncDisposableStack();
  const reconcileClaim = async (claim: Claim): Promise<void> => {
    if (claim.metadata.annotations?.['volume.kubernetes.io/storage-provisioner'] !== PROVISIONER) return;
    if (!claim.spec.volumeName) await provision(client, dir, claim);
    else if (claim.spec.volumeName === volumeNameOf(claim)) await expand(client, claim);
  };
  const reconcileVolume = (volume: Volume): Promise<void> => reclaim(client, dir, volume);
  controllers.use(startController({ objects: new Reflector(client, CLAIMS), reconcile: reconcileClaim, onError }));
  controllers.use(startController({ objects: new Reflector(client, VOLUMES), reconcile: reconcileVolume, onError }));
  return controllers;
}
