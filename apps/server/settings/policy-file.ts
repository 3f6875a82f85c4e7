import { lookup } from 'node:dns/promises';
import { podSettings, type PodSettings } from '#libs/control-plane/kubernetes/pod-settings';
import { cidrOf } from '#libs/domain/addresses';
import { policy as policySchema, type Policy } from '#libs/domain/policy';
import type { AddressBlock } from '#libs/embedded/address-block';
import { hostIn } from '#libs/runtime/hosts';
import { readSettings } from './settings-file.ts';

export const readPolicy = (file: string | undefined): Promise<Policy> => readSettings('the policy', policySchema, file);

export const readPodSettings = (file: string | undefined): Promise<PodSettings> =>
  readSettings('the settings of control planes', podSettings, file);

async function cidrsOfServer(url: string): Promise<string[]> {
  const host = hostIn(url);
  // A Unix socket has none.
  if (!host || host.startsWith('%')) return [];
  return (await lookup(host, { all: true })).map(({ address }) => cidrOf(address));
}

/** Adds what we know and the operator need not say: our own servers, and the embedded node's ranges. */
export async function withSurroundings(policy: Policy, serverUrls: string[], block?: AddressBlock): Promise<Policy> {
  const servers = (await Promise.all(serverUrls.map(cidrsOfServer))).flat();
  return {
    ...policy,
    blockedCidrs: [...policy.blockedCidrs, ...servers],
    podCidrs: block ? [block.podCidr] : policy.podCidrs,
    nodesVerifyPulls: policy.nodesVerifyPulls || block !== undefined,
    // The node's own DNS server, for pods with `dnsPolicy: Default`.
    reachableCidrs: [...policy.reachableCidrs, ...(block ? [cidrOf(block.uplinkDns)] : [])],
  };
}
