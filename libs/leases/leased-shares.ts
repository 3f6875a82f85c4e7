import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { KubeClient } from '#libs/kube/client';
import { hasStatus, tolerate } from '#libs/kube/kube-error';
import type { Lease, ObjectRef } from '#libs/kube/objects';
import { LEASES, pathOf } from '#libs/kube/resources';
import { describeError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import type { Shares } from './shares.ts';
import { claimShare, shardOf, shareOf, type Table, type Worker } from './table.ts';

const TABLE_ANNOTATION = `${OUR_DOMAIN}/workers`;
const LOOK_EVERY_MS = 400;
const RENEW_EVERY_MS = 2000;
// Each worker goes by its own clock. The gap between the two is for writes that are under way.
const VALID_FOR_MS = 7000;
const DEAD_AFTER_MS = 10_000;
const LEAVE_WITHIN_MS = 10_000;

export const tableIn = (lease: Lease | undefined): Table =>
  JSON.parse(lease?.metadata.annotations?.[TABLE_ANNOTATION] ?? '{}') as Table;

/** For people to read. It trusts the workers' clocks, which the workers themselves never do. */
export const liveWorkersIn = (lease: Lease | undefined): string[] =>
  Object.entries(tableIn(lease)).flatMap(([name, { beat }]) => (Date.now() - beat < 3 * DEAD_AFTER_MS ? name : []));

export interface Membership {
  /** The super cluster. The Lease is there, and not in Postgres, so that work goes on while Postgres is down. */
  client: KubeClient;
  lease: ObjectRef;
  /** No other live process may have it. One that restarts under its name gets its share back at once. */
  name: string;
  address?: string;
  log: Logger;
}

/** Shares work between the workers that are named in one Lease. */
export class LeasedShares implements Shares, AsyncDisposable {
  private readonly listeners: (() => Promise<unknown>)[] = [];
  private readonly heard = new Map<string, { beat: number; at: number }>();
  private table: Table = {};
  private held = new Set<number>();
  /** What is held, and what was until lately and is still being worked on. */
  private busy = new Set<number>();
  /** It is still busy with what another has taken. */
  private isBusyWithLostShards = false;
  private renewedAt = -Infinity;
  private leaveBy: number | undefined;
  private running: Promise<void> | undefined;

  constructor(private readonly membership: Membership) {}

  /** To be called once the listeners are in place. */
  join(): void {
    this.running ??= this.run();
  }

  holds(key: string): boolean {
    return this.held.has(shardOf(key));
  }

  holderOf(key: string): string | undefined {
    const shard = shardOf(key);
    const [name, holder] = Object.entries(this.table).find(([, { shards }]) => shards.includes(shard)) ?? [];
    return name === this.membership.name ? undefined : holder?.address;
  }

  requireLease(): void {
    // A clock that stood still with a suspended machine must not keep the lease alive.
    const isValid = performance.now() - this.renewedAt < VALID_FOR_MS && Date.now() - this.ownBeat() < VALID_FOR_MS;
    if (!isValid || this.isBusyWithLostShards) throw new Error('This worker has lost its lease');
  }

  onChange(listener: () => Promise<unknown>): void {
    this.listeners.push(listener);
  }

  /** Hands everything over, so that nobody waits for the lease to run out. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.leaveBy = performance.now() + LEAVE_WITHIN_MS;
    await this.running;
  }

  private ownBeat(): number {
    return this.table[this.membership.name]?.beat ?? 0;
  }

  private async run(): Promise<void> {
    const { name, log } = this.membership;
    let lastCause: string | undefined;
    while (this.leaveBy === undefined || (name in this.table && performance.now() < this.leaveBy)) {
      try {
        await this.step();
        lastCause = undefined;
      } catch (error) {
        if (!hasStatus(error, 409)) {
          // What keeps us from the Lease may be keeping the others from it.
          this.heard.clear();
          if (lastCause !== describeError(error)) log.warn({ cause: describeError(error) }, 'Cannot renew the lease');
          lastCause = describeError(error);
        }
      }
      await sleep(LOOK_EVERY_MS * (0.5 + Math.random()));
    }
  }

  private withoutDead(table: Table): Table {
    const now = performance.now();
    const isAlive = ([name, { beat }]: [string, Worker]): boolean => {
      if (this.heard.get(name)?.beat !== beat) this.heard.set(name, { beat, at: now });
      return name === this.membership.name || now - (this.heard.get(name)?.at ?? now) < DEAD_AFTER_MS;
    };
    for (const name of this.heard.keys()) if (!(name in table)) this.heard.delete(name);
    return Object.fromEntries(Object.entries(table).filter(isAlive));
  }

  private async step(): Promise<void> {
    const { client, lease: ref, name, address } = this.membership;
    const [startedAt, beat] = [performance.now(), Date.now()];
    const options = { signal: AbortSignal.timeout(VALID_FOR_MS / 2) };
    const lease = await client.json<Lease>('GET', pathOf(LEASES, ref), options).catch(tolerate(404));
    const stored = tableIn(lease);
    const alive = this.withoutDead(stored);
    const self = { beat: stored[name]?.beat ?? 0, ...(address && { address }), leaving: this.leaveBy !== undefined };
    const own = claimShare(alive, name, self, this.busy);
    const table = { ...alive, [name]: own };
    if (own.leaving && own.shards.length === 0) delete table[name];
    if (startedAt - this.renewedAt > RENEW_EVERY_MS || !isDeepStrictEqual(table, stored)) {
      own.beat = beat;
      const metadata = { ...ref, ...lease?.metadata, annotations: { [TABLE_ANNOTATION]: JSON.stringify(table) } };
      const path = pathOf(LEASES, lease ? ref : { namespace: ref.namespace });
      await client.json(lease ? 'PUT' : 'POST', path, { ...options, body: { metadata } });
      this.renewedAt = startedAt;
    }
    this.table = table;
    const shards = new Set(own.shards);
    this.isBusyWithLostShards = !this.busy.isSubsetOf(shards);
    this.hold(shareOf(table, name).intersection(shards));
  }

  private hold(held: Set<number>): void {
    if (held.symmetricDifference(this.held).size === 0) return;
    this.held = held;
    this.busy = this.busy.union(held);
    this.membership.log.info({ shards: held.size, workers: Object.keys(this.table).length }, 'The share has changed');
    void Promise.allSettled(this.listeners.map((listener) => listener())).then(() => {
      if (this.held === held) [this.busy, this.isBusyWithLostShards] = [held, false];
    });
  }
}
