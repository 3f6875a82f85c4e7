import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { LocalPlane } from '#libs/control-plane/process/local-plane';
import { argumentsOf } from '#libs/control-plane/program';
import type { Node } from '#libs/kube/objects';
import { NODES } from '#libs/kube/resources';
import { writeFiles } from '#libs/runtime/files';
import type { Logger } from '#libs/runtime/logger';
import { until } from '#libs/runtime/until';
import type { AddressBlock } from '../address-block.ts';
import { buildImage } from './build-image.ts';
import { NODE_NAME, nodeFiles } from './config.ts';
import { startFirewall } from './firewall/firewall.ts';
import { installCni } from './firewall/leases.ts';
import { CONTAINERD_SOCKET, HELPER_COMMAND, HELPER_IMAGE, loadImage } from './images.ts';
import { NODE_DIR, NODE_PROGRAMS } from './isolation.ts';
import type { Sandbox } from './sandbox.ts';
import { DiskSpace } from './storage/disk-space.ts';
import { makeRoomWhenShort } from './storage/make-room.ts';
import { provisionVolumes } from './storage/provisioner.ts';
import { mountScratch } from './storage/scratch.ts';

export interface NodeOptions {
  sandbox: Sandbox;
  block: AddressBlock;
  local: LocalPlane;
  /** The most that its pods may take together. */
  memoryBytes?: number;
  /** Resolves when the control plane is ready. */
  isReady: Promise<unknown>;
  log: Logger;
  cleanUp: AsyncDisposableStack;
}

async function startRuntime(sandbox: Sandbox): Promise<void> {
  const [socket, archive] = [join(sandbox.dir, CONTAINERD_SOCKET), join(sandbox.dir, 'helper.tar')];
  await rm(socket, { force: true });
  const containerd = sandbox.start('containerd', ['containerd', '--config', `${NODE_DIR}/containerd.toml`]);
  if (!existsSync(archive)) await buildImage(archive, { name: HELPER_IMAGE, command: HELPER_COMMAND });
  await until('containerd', () => {
    if (containerd.lastFailure) throw new Error(containerd.lastFailure);
    return existsSync(socket);
  });
  await loadImage(sandbox.dir, archive);
}

const takesPods = ({ spec, status }: Node): boolean =>
  Boolean(status?.conditions?.some(({ type, status: state }) => type === 'Ready' && state === 'True')) &&
  !spec?.taints?.some(({ key }) => key === 'node.kubernetes.io/not-ready');

/** Starts containerd, the kubelet, kube-proxy, the firewall and the volume provisioner, and resolves when the node takes pods. */
export async function startNode({
  sandbox,
  block,
  local,
  memoryBytes,
  isReady,
  log,
  cleanUp,
}: NodeOptions): Promise<void> {
  await writeFiles(sandbox.dir, await nodeFiles(local.plane, block, memoryBytes));
  const space = cleanUp.use(new DiskSpace(sandbox.dir, log));
  await mountScratch(sandbox, space);
  await installCni(sandbox.dir);
  await startRuntime(sandbox);
  await isReady;
  cleanUp.use(startFirewall(sandbox, local.client, log));
  const kubeletFlags = {
    config: `${NODE_DIR}/kubelet.yaml`,
    kubeconfig: `${NODE_DIR}/kubelet.kubeconfig`,
    'root-dir': `${NODE_DIR}/kubelet`,
    'cert-dir': `${NODE_DIR}/kubelet/pki`,
    'hostname-override': NODE_NAME,
    'node-ip': block.nodeIp,
    // Its collector counts a container that is starting as a dead one, and would remove the record of the last crash.
    'maximum-dead-containers-per-container': 2,
  };
  cleanUp.use(await provisionVolumes(local.client, sandbox, space, log));
  cleanUp.use(makeRoomWhenShort(sandbox, local.client, log));
  const kubelet = sandbox.start('kubelet', [`${NODE_PROGRAMS}/kubelet`, ...argumentsOf(kubeletFlags)]);
  await until('the embedded node', async () => {
    const node = await local.client.get(NODES, { name: NODE_NAME });
    if (!node && kubelet.lastFailure) throw new Error(kubelet.lastFailure);
    return node && takesPods(node);
  });
  // It reads its node's address once, at its start.
  sandbox.start('kube-proxy', [`${NODE_PROGRAMS}/kube-proxy`, `--config=${NODE_DIR}/proxy.yaml`]);
}
