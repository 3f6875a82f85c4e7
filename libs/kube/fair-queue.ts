import { backoffMs } from '#libs/runtime/backoff';

// Work that takes longer is waiting for a server that hangs, and must not keep others from theirs.
const STALLED_AFTER_MS = 500;

export interface QueueLimits {
  /** Keys in progress across all lanes. A lane with none in progress may always start one, so none can be starved. */
  concurrency: number;
  perLane: number;
}

export interface LaneWork {
  /** Reads the present state of `key` and converges. If it throws, the key is tried again, later each time. */
  reconcile: (key: string) => Promise<void>;
  onError: (error: unknown, key: string) => void;
  /** Told how long each key waited for its turn. */
  onStart?: (waitedMs: number) => void;
  longestRetryMs?: number;
}

/** Shares workers between lanes, one for each tenant, by always serving the lane with the least work in progress. */
export class FairQueue {
  private readonly waiting = new Set<Lane>();
  private running = 0;
  private scheduled = false;

  constructor(private readonly limits: QueueLimits) {}

  lane(work: LaneWork): Lane {
    return new Lane(work, (lane) => {
      this.waiting.add(lane);
      this.schedule();
    });
  }

  // Deferred, so that the changes of one chunk of a watch cost one reconcile.
  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      for (let lane = this.next(); lane; lane = this.next()) void this.serve(lane);
    });
  }

  private next(): Lane | undefined {
    let best: Lane | undefined;
    for (const lane of this.waiting) {
      if (lane.depth === 0) this.waiting.delete(lane);
      else if (lane.inProgress === 0) return lane;
      else if (lane.inProgress < (best?.inProgress ?? this.limits.perLane)) best = lane;
    }
    return this.running < this.limits.concurrency ? best : undefined;
  }

  private async serve(lane: Lane): Promise<void> {
    this.waiting.delete(lane);
    this.waiting.add(lane);
    this.running++;
    const { promise: stalled, resolve } = Promise.withResolvers<void>();
    using _timer = setTimeout(resolve, STALLED_AFTER_MS);
    const done = lane.runNext().then(() => this.schedule());
    await Promise.race([done, stalled]);
    this.running--;
    this.schedule();
  }
}

/** One tenant's keys. A key waits at most once, and is never in progress twice at a time. */
export class Lane implements AsyncDisposable {
  private readonly urgent = new Map<string, number>();
  private readonly background = new Map<string, number>();
  private readonly running = new Map<string, Promise<void>>();
  private readonly again = new Set<string>();
  private readonly timers = new Map<string, { at: number; timer: NodeJS.Timeout }>();
  private readonly failures = new Map<string, number>();
  private turns = 0;
  private closed = false;

  constructor(
    private readonly work: LaneWork,
    private readonly wake: (lane: Lane) => void,
  ) {}

  get depth(): number {
    return this.urgent.size + this.background.size;
  }

  get inProgress(): number {
    return this.running.size;
  }

  add(key: string): void {
    this.background.delete(key);
    this.enqueue(this.urgent, key);
  }

  /** For work that nobody waits on: while there is other work, it gets one turn in twenty. */
  addBackground(key: string): void {
    if (!this.urgent.has(key)) this.enqueue(this.background, key);
  }

  /** Of several times set for one key, the earliest holds. */
  addAfter(key: string, delayMs: number): void {
    const at = Date.now() + Math.min(delayMs, 2 ** 31 - 1);
    const earlier = this.timers.get(key);
    if (this.closed || (earlier && earlier.at <= at)) return;
    clearTimeout(earlier?.timer);
    const timer = setTimeout(() => {
      this.timers.delete(key);
      this.add(key);
    }, at - Date.now());
    this.timers.set(key, { at, timer: timer.unref() });
  }

  /** Resolves when the keys that are in progress now, as far as `isMeant` picks them, have ended. */
  async finish(isMeant: (key: string) => boolean): Promise<void> {
    await Promise.all(this.running.entries().flatMap(([key, done]) => (isMeant(key) ? [done] : [])));
  }

  /** Drops what waits, and resolves when what is in progress has ended. */
  async close(): Promise<void> {
    this.closed = true;
    this.urgent.clear();
    this.background.clear();
    for (const { timer } of this.timers.values()) clearTimeout(timer);
    await Promise.all(this.running.values());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** For the queue alone. */
  runNext(): Promise<void> {
    const backgroundsTurn = this.background.size > 0 && (this.urgent.size === 0 || ++this.turns % 20 === 0);
    const source = backgroundsTurn ? this.background : this.urgent;
    const [key, since] = source.entries().next().value as [string, number];
    source.delete(key);
    if (!backgroundsTurn) this.work.onStart?.(performance.now() - since);
    // Begun a tick later, so that a reconcile which adds its own key finds it in progress.
    const done = Promise.resolve(key).then((started) => this.run(started));
    this.running.set(key, done);
    return done;
  }

  private enqueue(target: Map<string, number>, key: string): void {
    if (this.closed || target.has(key)) return;
    if (this.running.has(key)) return void this.again.add(key);
    target.set(key, performance.now());
    this.wake(this);
  }

  private async run(key: string): Promise<void> {
    try {
      await this.work.reconcile(key);
      this.failures.delete(key);
    } catch (error) {
      const failures = (this.failures.get(key) ?? 0) + 1;
      this.failures.set(key, failures);
      this.addAfter(key, backoffMs(failures, 20, this.work.longestRetryMs ?? 15_000));
      if (!this.closed) this.work.onError(error, key);
    }
    this.running.delete(key);
    if (this.again.delete(key)) this.add(key);
  }
}
