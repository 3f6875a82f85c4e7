import { crossSign, createAuthority, isNearItsEnd, renewAuthority, type Authority } from './certificates.ts';
import type { ClusterKeys } from './cluster-keys.ts';
import { createSigningKey } from './signing-key.ts';

const AUTHORITIES = ['ca', 'frontProxyCa', 'etcdCa'] as const;
// A pod that is older than this many rotations, and has never read its CA again, no longer trusts its API server.
const LONGEST_CHAIN = 4;

async function mapAuthorities(
  keys: ClusterKeys,
  change: (authority: Authority, name: string) => Authority | Promise<Authority>,
): Promise<ClusterKeys> {
  const changed = { ...keys };
  for (const name of AUTHORITIES) {
    const authority = keys[name];
    if (authority) changed[name] = await change(authority, name);
  }
  return changed;
}

/** The old CAs vouch for the new ones, so whoever knows only those goes on trusting the API server. */
export async function rotateKeys(keys: ClusterKeys, clusterId: string): Promise<ClusterKeys> {
  const now = Date.now();
  const rotated = await mapAuthorities(keys, async (old, name) => {
    const made = await createAuthority(`${clusterId}-${name}-${now}`);
    return {
      ...made,
      former: old.cert,
      chain: [await crossSign(old, made), ...(old.chain ?? [])].slice(0, LONGEST_CHAIN),
    };
  });
  const serviceAccounts = { ...createSigningKey(), formerPublicKey: keys.serviceAccounts.publicKey };
  return { ...rotated, serviceAccounts, rotatedAt: now, overlapUntil: undefined };
}

/** The keys as they should be by now, or undefined if they are. */
export async function maintainKeys(keys: ClusterKeys): Promise<ClusterKeys | undefined> {
  if (keys.overlapUntil !== undefined && keys.overlapUntil < Date.now()) {
    const retired = await mapAuthorities(keys, (authority) => ({ ...authority, former: undefined }));
    return {
      ...retired,
      serviceAccounts: { ...keys.serviceAccounts, formerPublicKey: undefined },
      overlapUntil: undefined,
    };
  }
  return isNearItsEnd(keys.ca) ? mapAuthorities(keys, renewAuthority) : undefined;
}

/** For the certificates that a control plane keeps in files. */
export const withLifetime = (
  { overlapUntil: _noReasonToRestart, ...keys }: ClusterKeys,
  lifetimeMs: number,
): Promise<ClusterKeys> => mapAuthorities(keys, (authority) => ({ ...authority, lifetimeMs }));
