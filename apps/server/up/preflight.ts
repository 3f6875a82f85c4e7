import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { inAnyCidr, isLoopback } from '#libs/domain/addresses';
import { KubeClient } from '#libs/kube/client';
import type { ConnectionSource } from '#libs/kube/connection';
import { kubeconfigConnection } from '#libs/kube/kubeconfig-connection';
import { NAMESPACES, NODES, pathOf } from '#libs/kube/resources';
import { describeError, UserError } from '#libs/runtime/errors';
import { hostIn } from '#libs/runtime/hosts';
import { requireFreePort } from '#libs/runtime/listen';
import { reservePort } from '#libs/runtime/ports';
import { checkOptions } from '../settings/checks.ts';
import type { UpOptions } from './command.ts';

export interface SuperCluster {
  connection: ConnectionSource;
  /** Where its pods reach this machine. */
  hostIp: string;
}

/** This machine's address on the way to a host. Connecting a UDP socket sends nothing. */
async function addressTowards(host: string): Promise<string> {
  const { address, family } = await lookup(host);
  await using socket = createSocket(family === 6 ? 'udp6' : 'udp4');
  socket.connect(443, address);
  await once(socket, 'connect');
  return socket.address().address;
}

/** kind and k3s name their server by a loopback address, at which no pod would find us. */
async function addressForPods(client: KubeClient, server: string): Promise<string> {
  const towardsServer = await addressTowards(hostIn(server));
  const [node] = isLoopback(towardsServer) ? await client.list(NODES) : [];
  const nodeIp = node?.status?.addresses?.find(({ type }) => type === 'InternalIP')?.address;
  const address = nodeIp ? await addressTowards(nodeIp).catch(() => towardsServer) : towardsServer;
  if (!nodeIp || !isLoopback(address)) return address;
  throw new UserError(
    "Cannot tell at which address the super cluster's pods reach this machine. Give --advertise-address.",
  );
}

async function reachSuperCluster(kubeconfig: string, advertiseAddress?: string): Promise<SuperCluster> {
  const connection = await kubeconfigConnection(kubeconfig);
  const { server } = await connection();
  const client = new KubeClient(connection);
  try {
    await client.text(pathOf(NAMESPACES, { name: 'kube-system' }), { signal: AbortSignal.timeout(10_000) });
    return { connection, hostIp: advertiseAddress ?? (await addressForPods(client, server)) };
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`Cannot use the super cluster at ${server}: ${describeError(error)}. Check it with kubectl.`);
  } finally {
    await client.close();
  }
}

/** Finds what is wrong with the settings before anything is changed. Returns the super cluster that they name. */
export async function preflight(options: UpOptions): Promise<SuperCluster | undefined> {
  const { port, gatewayPort, advertiseAddress, superKubeconfig } = options;
  checkOptions(options);
  if (port === gatewayPort) throw new UserError(`--port and --gateway-port are both ${port}. Give each its own.`);
  // We listen on them last, and no child may take one first.
  [port, gatewayPort].forEach(reservePort);
  await requireFreePort(options.host, port, 'Choose another with --port.');
  await requireFreePort(options.gatewayHost, gatewayPort, 'Choose another with --gateway-port.');
  if (advertiseAddress && inAnyCidr(advertiseAddress, ['0.0.0.0/32', '::/128'])) {
    throw new UserError('--advertise-address must be one address of this machine, at which pods reach it.');
  }
  if (advertiseAddress)
    await requireFreePort(advertiseAddress, 0, '--advertise-address must be an address of this machine.');
  return superKubeconfig ? reachSuperCluster(superKubeconfig, advertiseAddress) : undefined;
}
