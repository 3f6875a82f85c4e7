import type { EtcdClient } from './client.ts';

const [LIST_ALARMS, DISARM] = [0, 2];
const NO_SPACE = 1;
const STATUS_TIMEOUT_MS = 3000;
// Shares of the quota.
const TIGHT = 0.8;
const FULL = 0.95;
const WORTH_RECLAIMING = 0.05;

export interface StorageUse {
  bytes: number;
  /** It refuses writes until objects are deleted. */
  isFull: boolean;
}

async function measure(member: EtcdClient): Promise<{ size: number; inUse: number; revision: string }> {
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

/**
 * The API server compacts every five minutes. This compacts sooner when space is tight, gives freed space back, and
 * lifts the alarm of a full quota. It throws unless all members answer: defragmenting stops one for a moment.
 */
export async function tendEtcd(members: EtcdClient[], quota: number): Promise<StorageUse> {
  const [first] = members;
  if (!first) throw new Error('The etcd has no members');
  let states = await Promise.all(members.map(measure));
  const largest = (of: 'size' | 'inUse'): number => Math.max(...states.map((state) => state[of]));
  const { alarms } = await first.call('Maintenance/Alarm', { action: LIST_ALARMS }, STATUS_TIMEOUT_MS);
  const raised = alarms.filter(({ alarm }) => alarm === NO_SPACE);
  const isTight = raised.length > 0 || largest('size') > quota * TIGHT;
  if (isTight) await compact(first);
  if (isTight) states = await Promise.all(members.map(measure));
  for (const [index, { size, inUse }] of states.entries()) {
    const member = members[index];
    if (!member || size - inUse < quota * WORTH_RECLAIMING || (!isTight && inUse > size / 2)) continue;
    await member.call('Maintenance/Defragment', {});
    states[index] = await measure(member);
  }
  const isFull = raised.length > 0 && largest('size') > quota * FULL;
  for (const alarm of isFull ? [] : raised) await first.call('Maintenance/Alarm', { action: DISARM, ...alarm });
  return { bytes: largest('inUse'), isFull };
}
