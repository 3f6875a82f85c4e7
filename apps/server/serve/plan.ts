import { DEFAULT_HELPER_IMAGE } from '#apps/cli/local-instance';
import { hostAndPort } from '#libs/control-plane/program';
import type { LeasedShares } from '#libs/leases/leased-shares';
import type { Drain } from '#libs/runtime/drain';
import { UserError } from '#libs/runtime/errors';
import type { Plan, SyncerPlan } from '../parts/plan.ts';
import { readPolicy, withSurroundings } from '../settings/policy-file.ts';
import type { Role } from './command.ts';
import { gatewayUrlOf, prepareToShare, type Replica } from './replica.ts';

// Within the 30 seconds that a pod has to stop.
const DRAIN: Drain = { noticeMs: 3000, graceMs: 22_000 };

async function syncerPlan(replica: Replica): Promise<SyncerPlan & { shares: LeasedShares }> {
  const { advertiseAddress: agentHost, agentPort, helperImage = DEFAULT_HELPER_IMAGE } = replica.options;
  if (!agentHost)
    throw new UserError('Give --advertise-address: where control planes and other syncers reach this one.');
  const { superConnection, shares } = await prepareToShare(
    replica,
    'syncer',
    `https://${hostAndPort(agentHost, agentPort)}`,
  );
  const servers = [(await superConnection()).server, process.env.DATABASE_URL ?? ''];
  const policy = await withSurroundings(await readPolicy(replica.options.policy), servers);
  return { superConnection, shares, agentHost, agentPort, helperImage, policy };
}

/** One part. Once it is up, it joins the `shares` of its role, if that has any. */
export async function planForRole(role: Role, replica: Replica): Promise<Plan & { shares?: LeasedShares }> {
  const base = { needsIsolationProbe: !replica.options.allowOpenNetwork, drain: DRAIN };
  if (role === 'gateway') return { ...base, gateway: { url: gatewayUrlOf(replica.options) } };
  const part = await (role === 'syncer' ? syncerPlan : (await import('./manager-plan.ts')).managerPlan)(replica);
  return { ...base, [role]: part, shares: part.shares };
}
