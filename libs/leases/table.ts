import { hash } from 'node:crypto';

export const SHARD_COUNT = 256;
const SHARDS = Array.from({ length: SHARD_COUNT }, (_, shard) => shard);

export interface Worker {
  /** The time of its last renewal, by its own clock. */
  beat: number;
  /** Where the other workers connect to it. */
  address?: string;
  /** It takes no more work, and gives up what it has. */
  leaving?: boolean;
  shards: number[];
}

/** Who holds what, by the name of each worker. It is only ever changed as a whole, by compare-and-swap. */
export type Table = Record<string, Worker>;

const rank = (text: string): number => hash('sha1', text, 'buffer').readUInt32BE();

export const shardOf = (key: string): number => rank(key) % SHARD_COUNT;

/** Rendezvous hashing: when a worker comes or goes, only its own share moves. */
export function shareOf(table: Table, name: string): Set<number> {
  const staying = Object.keys(table).filter((each) => !table[each]?.leaving);
  const wins = (shard: number): boolean => {
    const own = rank(`${name} ${shard}`);
    return staying.every((other) => (rank(`${other} ${shard}`) - own || other.localeCompare(name)) <= 0);
  };
  return new Set(staying.includes(name) ? SHARDS.filter(wins) : []);
}

/** A worker's next entry: it takes what is its share and free, and gives up the rest once it is no longer `busy` with it. */
export function claimShare(table: Table, name: string, self: Omit<Worker, 'shards'>, busy: Set<number>): Worker {
  const { [name]: before, ...others } = table;
  const taken = new Set(Object.values(others).flatMap(({ shards }) => shards));
  const share = shareOf({ ...others, [name]: { ...self, shards: [] } }, name);
  const kept = busy.intersection(new Set(before?.shards));
  return { ...self, shards: [...share.difference(taken).union(kept)].sort((one, other) => one - other) };
}
