import { isDeepStrictEqual } from 'node:util';
import { isAtRest, reconcile } from '#apps/manager/lifecycle/reconcile';
import { Slots } from '#apps/manager/lifecycle/slots';
import { sweepSnapshots } from '#apps/manager/snapshots/sweep';
import { NotReady } from '#libs/control-plane/driver';
import { exclusiveOperationOf } from '#libs/domain/cluster';
import { isToBeSynced } from '#libs/domain/lifecycle';
import { EVERYTHING } from '#libs/leases/shares';
import { Damaged } from '#libs/snapshot/format';
import { log } from './postgres.ts';

export const HALF_LOADED = 'half of a snapshot';
export const SNAPSHOT_SLOTS = 2;
const RETRY_MS = 100;

/** Control planes and snapshot files as values, in place of a driver and a super cluster. */
class Machine {
  /** By cluster: what its etcd holds, and what runs, which is nothing, `etcd` or a release. */
  data = new Map();
  running = new Map();
  files = new Map();
  /** Releases that never come up. */
  broken = new Set();
  /** What must never happen. */
  violations = [];
  snapshotStore = 'simulated';

  constructor(database) {
    this.status = database.clusterStatus;
  }

  async provision(record) {
    const operation = exclusiveOperationOf(record);
    const { release } = (operation?.step === 'Upgrade' && operation.input.target) || record;
    if (this.data.get(record.id) === HALF_LOADED) this.violations.push(`${record.name} ran on half of a snapshot`);
    this.running.set(record.id, release);
    if (this.broken.has(release)) {
      await this.status.setCondition(record, 'ControlPlaneReady', {
        status: false,
        reason: 'Crashing',
        message: 'It ends',
      });
      throw new NotReady('Crashing', 'It ends');
    }
    if (!record.endpoint) await this.status.markLaunched(record, 'https://simulated', new Date(0));
    await this.status.setCondition(record, 'ControlPlaneReady', { status: true, reason: 'Ready' });
  }

  async stop(id) {
    this.running.delete(id);
  }

  async destroy(id) {
    this.running.delete(id);
    this.data.delete(id);
  }

  async writeSnapshot({ id, release }, snapshot, { etcdAlone }) {
    this.running.set(id, etcdAlone ? 'etcd' : release);
    if (this.data.get(id) === HALF_LOADED) this.violations.push(`${snapshot.id} holds half of a snapshot`);
    this.files.set(snapshot.id, this.data.get(id));
    return { checksum: '0', bytes: 1, objects: 1 };
  }

  async loadSnapshot({ id }, snapshot) {
    this.running.set(id, 'etcd');
    this.data.set(id, HALF_LOADED);
    await this.midway();
    if (!this.files.has(snapshot.id)) throw new Damaged('It has been cut short');
    this.data.set(id, this.files.get(snapshot.id));
    return 'key';
  }

  async removeSnapshot({ id }) {
    this.files.delete(id);
  }

  async midway() {}
  async prepare() {}
  async forget() {}
  async saveCheckpoint() {}
  async claimOn() {}
  async obstacleToSleep() {}
  stopPods = async () => true;
  reissueTokens = async () => [];
  hasLostData = async () => false;
  removeFromSuperCluster = async () => true;
}

/**
 * The real reconciler, runner and steps on real Postgres, turn by turn. Like the real queue, it gives a cluster a turn
 * only when its record has changed, a timer is due, or its last turn failed.
 */
export class SimulatedManager {
  /** Called before and after each effect. It may throw, or make requests. */
  around = async () => {};
  audited = [];

  constructor({ database, directory, clock }) {
    Object.assign(this, { database, directory, clock, machine: new Machine(database) });
    this.machine.midway = () => this.around('midway');
    this.start();
  }

  /** As a new process, which remembers nothing. */
  start() {
    const { database, directory, clock, machine } = this;
    const [stopping, timers] = [new AbortController(), new Map()];
    const revisit = (id, afterMs = 0) => timers.set(id, Math.min(timers.get(id) ?? Infinity, clock.now() + afterMs));
    const effect =
      (name) =>
      async (...args) => {
        stopping.signal.throwIfAborted();
        await this.around(name, ...args);
        const result = await machine[name](...args);
        await this.around('after', ...args);
        return result;
      };
    const infrastructure = new Proxy(machine, {
      get: (_machine, name) => (typeof machine[name] === 'function' ? effect(name) : machine[name]),
    });
    const audit = { record: (entry) => this.audited.push(entry) };
    const snapshotSlots = new Slots(SNAPSHOT_SLOTS, revisit);
    const common = { database, directory, clock, log, audit, shares: EVERYTHING, signal: stopping.signal };
    this.context = { ...common, revisit, infrastructure, snapshotSlots, onSnapshotFailure: () => {} };
    Object.assign(this, { stopping, timers, seen: new Map() });
  }

  /** To be called from `around`, whose throw then ends the turn that is under way. */
  kill() {
    this.stopping.abort();
    this.start();
    throw new Error('Killed');
  }

  async sync(record) {
    const show = (status, reason) =>
      this.database.clusterStatus.setCondition(record, 'SyncerReady', { status, reason });
    if (!isToBeSynced(record)) await show(false, 'Stopped');
    else if (record.endpoint) await show(true, 'Syncing');
  }

  /** Gives a turn to every cluster that is due, all at once. Resolves to whether any was. */
  async turn() {
    const { context, timers, seen, clock } = this;
    const records = await this.database.clusters.load();
    const changed = records.filter((record) => !isDeepStrictEqual(seen.get(record.id), record));
    for (const record of changed) {
      seen.set(record.id, record);
      if (!isAtRest(record)) context.revisit(record.id);
      await this.sync(record);
    }
    const due = [...timers].flatMap(([id, at]) => (at <= clock.now() ? id : []));
    for (const id of due) timers.delete(id);
    await Promise.all(due.map((id) => reconcile(context, id).catch(() => context.revisit(id, RETRY_MS))));
    return changed.length + due.length > 0;
  }

  /** Runs until nothing is left to do within the next `forMs`. */
  async settle(forMs = 10_000) {
    const end = this.clock.now() + forMs;
    for (let turns = 0; turns < 2000; turns++) {
      if (await this.turn()) continue;
      const next = Math.min(...this.timers.values());
      this.clock.advance(Math.max(0, Math.min(next, end) - this.clock.now()));
      if (next > end) return this.sweep();
    }
    throw new Error('The manager does not come to rest');
  }

  sweep() {
    return sweepSnapshots(this.context);
  }
}
