import type { EtcdClient } from './client.ts';

const [LIST_ALARMS, DISARM] = [0, 2];
const NO_SPACE = 1;
const STATUS_TIMEOUT_MS = 3000;
// Shares of the quota.
const TIGHT = 0.8;
const FULL = 0.95;
const OVERFULL = 0.99;
const WORTH_RECLAIMING = 0.05;

export interface StorageUse {
  bytes: number;
  /** It refuses writes until objects are deleted. */
  isFull: boolean;
  /** Deletes take room too, and there is none. */
  isOverfull: boolean;
}

type Measures = { size: number; inUse: number; revision: string };

async function measure(member: EtcdClient): Promise<Measures> {
  const { size, sizeInUse, header } = await member.call('Maintenance/Status', {}, STATUS_TIMEOUT_MS);
  return { size: Number(size), inUse: Number(sizeInUse), revision: header.revision };
}

/** Drops all history. A watch that is behind then has to list again. */
export async function compact(member: EtcdClient): Promise<void> {
  const { revision } = await measure(member);
  await member.call('KV/Compact', { revision, physical: true }).catch((error: unknown) => {
    if (!String(error).includes('has been compacted')) throw error;
  });
}

/** The members that answer, with their sizes. */
async function survey(members: EtcdClient[]): Promise<(Measures & { member: EtcdClient })[]> {
  const replies = await Promise.allSettled(members.map(async (member) => ({ member, ...(await measure(member)) })));
  return replies.flatMap((reply) => (reply.status === 'fulfilled' ? reply.value : []));
}

/**
 * The API server compacts every five minutes. This compacts sooner when space is tight, gives freed space back, and
 * lifts the alarm of a full quota.
 */
export async function tendEtcd(members: EtcdClient[], quota: number): Promise<StorageUse> {
  let states = await survey(members);
  const first = states[0]?.member;
  if (!first) throw new Error('No member of the etcd answers');
  const largest = (of: 'size' | 'inUse'): number => Math.max(...states.map((state) => state[of]));
  const { alarms } = await first.call('Maintenance/Alarm', { action: LIST_ALARMS }, STATUS_TIMEOUT_MS);
  const raised = alarms.filter(({ alarm }) => alarm === NO_SPACE);
  const isTight = raised.length > 0 || largest('size') > quota * TIGHT;
  if (isTight) {
    await compact(first);
    states = await survey(members);
  }
  // Defragmenting stops a member for a moment, and with another one down that stops all writes.
  const mayPause = states.length === members.length || raised.length > 0;
  for (const state of mayPause ? states : []) {
    const { member, size, inUse } = state;
    if (size - inUse < quota * (raised.length > 0 ? 1 - OVERFULL : WORTH_RECLAIMING) || (!isTight && inUse > size / 2))
      continue;
    await member.call('Maintenance/Defragment', {});
    Object.assign(state, await measure(member));
  }
  const isFull = raised.length > 0 && largest('size') > quota * FULL;
  for (const alarm of isFull ? [] : raised) await first.call('Maintenance/Alarm', { action: DISARM, ...alarm });
  return { bytes: largest('inUse'), isFull, isOverfull: isFull && largest('size') > quota * OVERFULL };
}
