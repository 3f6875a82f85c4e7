import { lookup } from 'node:dns/promises';
import { parseAllDocuments } from 'yaml';
import { z } from 'zod';
import type { AddressBlock } from '#libs/embedded/address-block';
import { describeError, UserError } from '#libs/runtime/errors';
import { readIfPresent } from '#libs/runtime/files';
import { cidrOf } from '#libs/translate/addresses';
import { DEFAULT_POLICY, policy as policySchema, type Policy } from '#libs/translate/policy';

/** Several documents count as one. */
export function parsePolicy(text: string): Policy {
  const settings = new Map<string, unknown>();
  for (const document of parseAllDocuments(text)) {
    if (document.errors[0]) throw document.errors[0];
    for (const [name, value] of Object.entries(z.looseObject({}).parse(document.toJS() ?? {}))) {
      if (settings.has(name)) throw new Error(`${name} is given twice`);
      settings.set(name, value ?? undefined);
    }
  }
  return policySchema.parse(Object.fromEntries(settings));
}

export async function readPolicy(file: string | undefined): Promise<Policy> {
  if (!file) return DEFAULT_POLICY;
  try {
    const text = await readIfPresent(file);
    if (text === undefined) throw new Error('there is no such file');
    return parsePolicy(text);
  } catch (error) {
    const cause = error instanceof z.ZodError ? `\n${z.prettifyError(error)}` : describeError(error);
    throw new UserError(`Cannot use the policy ${file}: ${cause}`);
  }
}

async function cidrsOfServer(url: string): Promise<string[]> {
  const host = URL.parse(url)?.hostname.replace(/^\[|\]$/g, '');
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
    // The node's own DNS server, for pods with `dnsPolicy: Default`.
    reachableCidrs: [...policy.reachableCidrs, ...(block ? [cidrOf(block.uplinkDns)] : [])],
  };
}
