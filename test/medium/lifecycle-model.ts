import { expect } from '@jest/globals';
import { canTakeRequests, LIFECYCLE, stateOf } from '#libs/domain/lifecycle';
import { RequestRefused } from '#libs/domain/refusal';
import { MINORS, releaseOf, USER } from './postgres.ts';
import { SimulatedManager } from './simulated-manager.ts';

/** What one cluster's user has been promised, kept apart from the database and checked against it. */
export class Model {
  description = '';
  isAsleep = false;
  isDeleted = false;
  /** What its etcd may hold. */
  contents = new Set([undefined]);
  writes = 0;
  /** The operations that were accepted, by id, and those that a later request was allowed to cancel. */
  accepted = new Map();
  cancellable = new Set();
  damaged = new Set();
  /** What happens at each of the manager's next effects. */
  mishaps = [];
  failures = [];
  visited = new Set();

  constructor(installation, id) {
    Object.assign(this, installation, { id, manager: new SimulatedManager(installation) });
    this.requests = this.database.clusterRequests;
    this.machine = this.manager.machine;
    this.state = 'Starting';
    this.manager.around = async () => {
      await this.observe();
      await this.mishaps.shift()?.();
    };
  }

  /** Checks that what the manager has done since the last look is in the table. */
  async observe() {
    const record = await this.read(this.id);
    const state = record && stateOf(record);
    const possible = (from) => [from, ...LIFECYCLE[from].leadsTo];
    // The syncer and the manager may each have written once.
    if (state && !possible(this.state).flatMap(possible).includes(state))
      this.failures.push(`${this.state} led to ${state}`);
    this.visited.add((this.state = state ?? this.state));
    for (const operation of record?.lastOperation ? [record.lastOperation] : []) this.noteEnd(operation);
    return record;
  }

  noteEnd({ id, state }) {
    const promised = this.accepted.get(id);
    if (!promised || promised.hasEnded || state === 'Running') return;
    promised.hasEnded = true;
    if (promised.kind !== 'restore' || promised.writes !== this.writes) return;
    if (state === 'Succeeded') this.contents = new Set([promised.content]);
    if (state === 'Failed') this.contents = promised.contentsBefore;
  }

  /** Makes a request, and checks that it is accepted, and leads on, exactly as the table says. */
  async ask(request, call, onAccepted = () => {}) {
    const before = await this.observe();
    if (!before) return;
    const promised = LIFECYCLE[this.state].accepts[request];
    const isAccepted = await call().then(Boolean, (error) => {
      if (!(error instanceof RequestRefused)) this.failures.push(error.message);
      return false;
    });
    const after = await this.read(this.id);
    const expected = promised === undefined || promised === 'same' ? this.state : promised;
    if (isAccepted !== Boolean(promised) || stateOf(after) !== expected)
      this.failures.push(`${request} in ${this.state}: accepted ${isAccepted}, and led to ${stateOf(after)}`);
    this.visited.add((this.state = stateOf(after)));
    if (!isAccepted) return;
    if (request !== 'update' && request !== 'snapshot')
      for (const { id, kind } of before.operations)
        if (kind !== 'snapshot' || request === 'delete') this.cancellable.add(id);
    if (['wake', 'upgrade', 'restore', 'rotate'].includes(request)) this.isAsleep = false;
    const begun = after.operations.find(({ id }) => !before.operations.some((each) => each.id === id));
    const more = onAccepted();
    if (begun) this.accepted.set(begun.id, { kind: begun.kind, ...more });
  }

  async readySnapshot(index) {
    const all = await this.database.snapshots.page(this.tenant.id, this.id, { limit: 1000 });
    const ready = all.filter(({ state }) => state === 'Ready').sort((one, other) => one.createdAt - other.createdAt);
    return ready[index % ready.length]?.id;
  }

  actions = {
    update: (n) =>
      this.ask(
        'update',
        () => this.requests.requestUpdate(this.id, USER, () => ({ description: `${n}` })),
        () => void (this.description = `${n}`),
      ),
    snapshot: () => this.ask('snapshot', () => this.requests.requestSnapshot(this.id, USER, 'manual')),
    sleep: (n) =>
      this.ask(
        'sleep',
        () => this.requests.requestSleep(this.id, USER, { stopWorkloads: true, force: n % 2 === 0 }),
        () => void (this.isAsleep = true),
      ),
    wake: () => this.ask('wake', () => this.requests.requestWake(this.id)),
    rotate: () => this.ask('rotate', () => this.requests.requestRotation(this.id, USER, 3600)),
    delete: () =>
      this.ask(
        'delete',
        () => this.requests.requestDeletion(this.id, {}),
        () => void (this.isDeleted = true),
      ),
    upgrade: async () => {
      const record = await this.read(this.id);
      const taken = [record?.release, record?.lastOperation?.input.target?.release];
      const target = MINORS.map(releaseOf).find(({ release }) => !taken.includes(release));
      await this.ask(
        'upgrade',
        () => this.requests.requestUpdate(this.id, USER, () => ({}), target),
        () => ({ target }),
      );
    },
    restore: async (n) => {
      const snapshot = await this.readySnapshot(n);
      if (!snapshot) return;
      await this.ask(
        'restore',
        () => this.requests.requestRestore(this.id, USER, snapshot, n % 5 === 0),
        () => {
          const [content, contentsBefore] = [this.machine.files.get(snapshot), new Set(this.contents)];
          if (n % 5 === 0) contentsBefore.add(undefined);
          this.contents = new Set([...contentsBefore, content]);
          return { snapshot, content, contentsBefore, writes: this.writes };
        },
      );
    },
    write: async () => {
      const record = await this.observe();
      if (!record || !canTakeRequests(record) || !this.machine.running.get(this.id)?.startsWith('1.')) return;
      this.machine.data.set(this.id, ++this.writes);
      this.contents = new Set([this.writes]);
    },
    deleteSnapshot: async (n) => {
      await this.database.snapshots.requestDeletion([(await this.readySnapshot(n)) ?? '']);
      for (const { id } of await this.database.snapshots.beingDeleted()) this.machine.files.delete(id);
    },
    damageSnapshot: async (n) => {
      const id = await this.readySnapshot(n);
      this.damaged.add(id);
      this.machine.files.delete(id);
    },
    fail: () => {
      throw new Error('A passing fault');
    },
    kill: () => this.manager.kill(),
    // With the process driver, the control planes end too.
    killAll: async () => {
      await this.observe();
      this.machine.running.clear();
      await this.database.clusterStatus.forgetLaunches();
      const record = await this.read(this.id);
      if (record) this.state = stateOf(record);
      this.manager.kill();
    },
  };

  /** Runs an action after the manager has had some `effects`: in the middle of its turn, if it has that much to do. */
  async play({ action, n, effects }) {
    const perform = () => this.actions[action](n);
    this.mishaps = [...Array(effects), perform];
    for (let turns = 0; this.mishaps.length > 0 && turns < 50; turns++) {
      this.clock.advance(1000);
      if (!(await this.manager.turn())) break;
    }
    if (this.mishaps.splice(0).length > 0) await Promise.try(perform).catch(() => undefined);
  }

  async expectSettled() {
    await this.manager.settle();
    const record = await this.observe();
    expect([...this.failures, ...this.machine.violations]).toEqual([]);
    const [running, data] = [this.machine.running.get(this.id), this.machine.data.get(this.id)];
    if (this.isDeleted) return expect([record, running, data]).toEqual([undefined, undefined, undefined]);

    expect(record).toMatchObject({ operations: [], description: this.description });
    const history = await this.history(this.id);
    expect(new Set(history.map(({ id }) => id))).toEqual(new Set(this.accepted.keys()));
    for (const { id, state, message, snapshotId, safetySnapshotId } of history) {
      if (state === 'Cancelled') expect(this.cancellable).toContain(id);
      const isDamaged = [snapshotId, safetySnapshotId].some((each) => this.damaged.has(each));
      if (state === 'Failed') expect(message).toMatch(isDamaged ? /damaged|A passing fault/ : /A passing fault/);
    }
    expect(await this.database.snapshots.count({ state: 'Pending' })).toBe(0);
    if (stateOf(record) === 'Failed') return expect([this.damaged.size > 0, running]).toEqual([true, undefined]);

    expect([stateOf(record), running]).toEqual(this.isAsleep ? ['Asleep', undefined] : ['Running', record.release]);
    expect(this.contents).toContain(data);
    const { kind, state, id } = record.lastOperation ?? {};
    if (kind === 'upgrade') expect(record.release === this.accepted.get(id).target.release).toBe(state === 'Succeeded');
  }
}
