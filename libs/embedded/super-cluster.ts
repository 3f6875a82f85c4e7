import { join } from 'node:path';
import { adminCertificate } from '#libs/control-plane/access';
import { LocalPlane } from '#libs/control-plane/process/local-plane';
import { kubeconfigOf, type Plane } from '#libs/control-plane/program';
import type { ConnectionSource } from '#libs/kube/connection';
import { createClusterKeys } from '#libs/pki/cluster-keys';
import { describeError, UserError } from '#libs/runtime/errors';
import { readIfPresent, savedOrMade, writePrivateFile } from '#libs/runtime/files';
import type { Logger } from '#libs/runtime/logger';
import type { MachineShare } from '#libs/runtime/machine-share';
import { claimPort } from '#libs/runtime/ports';
import { until } from '#libs/runtime/until';
import { DEFAULT_RELEASE } from '#setup/programs';
import { claimAddressBlock, type AddressBlock } from './address-block.ts';
import { explainMissingNode } from './no-node.ts';
import { nodeDirIn } from './node/images.ts';
import { startNode } from './node/node.ts';
import { Sandbox } from './node/sandbox.ts';
import { describeSuperCluster } from './super-plane.ts';

export interface EmbeddedSuperCluster extends AsyncDisposable {
  connection: ConnectionSource;
  /** An administrator's, for looking behind the scenes. */
  kubeconfigPath: string;
  /** Where its pods reach this machine. */
  hostIp: string;
  hasNode: boolean;
  block: AddressBlock;
  /** Resolves if the node's namespaces end unasked. Every control plane's address goes with them. */
  lost?: Promise<void>;
}

async function samePortAsBefore(path: string, host: string): Promise<number> {
  const port = await claimPort(host, Number(await readIfPresent(path)));
  await writePrivateFile(path, String(port));
  return port;
}

/** A Kubernetes cluster on this machine. Only root can give it a node. */
export async function startSuperCluster(dir: string, log: Logger, share?: MachineShare): Promise<EmbeddedSuperCluster> {
  await using cleanUp = new AsyncDisposableStack();
  const block = await claimAddressBlock(join(dir, 'address-block'), cleanUp);
  const sandbox =
    process.getuid?.() === 0 ? cleanUp.use(await Sandbox.open(nodeDirIn(dir), block, log, share)) : undefined;
  const host = sandbox ? block.hostIp : '127.0.0.1';
  const plane: Plane = {
    release: DEFAULT_RELEASE,
    keys: await savedOrMade(join(dir, 'keys.json'), () => createClusterKeys('super')),
    serviceCidr: block.serviceCidr,
    apiIp: block.apiIp,
    host,
    etcdSize: 2 ** 31,
    apiPort: await samePortAsBefore(join(dir, 'port'), host),
  };
  const programs = await describeSuperCluster(plane, sandbox !== undefined);
  const local = await LocalPlane.launch(join(dir, 'control-plane'), plane, programs, (cause) =>
    log.warn({ cause }, 'Restarting a program of the super cluster'),
  );
  cleanUp.defer(() => local.stop());
  const kubeconfigPath = join(dir, 'admin.kubeconfig');
  await writePrivateFile(kubeconfigPath, kubeconfigOf(plane, await adminCertificate(plane.keys, 'admin')));

  const isReady = until('the embedded super cluster', () => local.requireReady().then(() => true), {
    timeoutMs: 120_000,
  });
  try {
    await Promise.all([
      isReady,
      sandbox && startNode({ sandbox, block, local, memoryBytes: share?.memoryBytes, isReady, log, cleanUp }),
    ]);
  } catch (error) {
    throw new UserError(`${describeError(error)}. Its logs are under ${dir}.`);
  }
  if (!sandbox) cleanUp.use(explainMissingNode(local.client));
  const parts = cleanUp.move();
  return {
    connection: local.client.connection,
    kubeconfigPath,
    hostIp: host,
    block,
    lost: sandbox?.loss.promise,
    hasNode: sandbox !== undefined,
    [Symbol.asyncDispose]: () => parts.disposeAsync(),
  };
}
