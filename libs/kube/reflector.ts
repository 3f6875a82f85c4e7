import { randomInt } from 'node:crypto';
import { backoffMs } from '#libs/runtime/backoff';
import { SYSTEM_CLOCK, type Clock } from '#libs/runtime/clock';
import { watchForSilence } from '#libs/runtime/silence';
import type { KubeClient, ListOptions, Page } from './client.ts';
import { hasStatus, KubeError } from './kube-error.ts';
import { keyOf, type KubeObject } from './objects.ts';
import { pathOf, type Resource } from './resources.ts';
import { Store } from './store.ts';

export interface ReflectorOptions<T> extends Omit<ListOptions, 'signal'> {
  /** Gives what is kept of an object, or undefined to ignore it. It may change its argument. */
  keep?: (object: T) => T | undefined;
  /** Stores nothing and begins at the present: listeners hear of each object as it is written. */
  passing?: boolean;
  /** Runs before each list and each watch, which it may refuse. */
  beforeConnecting?: () => Promise<void>;
  onError?: (error: unknown) => void;
  /** Has the server end each watch after a short time, so that a dead connection is soon noticed. */
  usesShortWatches?: boolean;
  clock?: Clock;
}

// A watch that says nothing for this long is reopened. That is no failure: some kinds get no bookmarks.
const SILENCE_SECONDS = { usual: 75, short: 20 };

class SilentWatch extends Error {}

type WatchEvent<T> =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: T }
  | { type: 'ERROR'; object: { code: number; reason: string; message: string } };

const versionOf = (object: KubeObject): number => Number(object.metadata.resourceVersion);

/** A store that follows the API server by list and watch, through any failure, until it is stopped. */
export class Reflector<T extends KubeObject> extends Store<T> implements Disposable {
  /** Resolves once the first list is in the store. It never rejects. */
  readonly synced: Promise<void>;
  isSynced = false;
  /** Why the store may be out of date, or undefined while the watch is open. */
  failure: unknown;
  private readonly stopping = new AbortController();
  private readonly clock: Clock;
  private version = 0;

  constructor(
    readonly client: KubeClient,
    readonly resource: Resource<T>,
    private readonly options: ReflectorOptions<T> = {},
  ) {
    super();
    this.clock = options.clock ?? SYSTEM_CLOCK;
    this.synced = new Promise((resolve) => void this.run(resolve));
  }

  stop(): void {
    this.stopping.abort();
  }

  [Symbol.dispose](): void {
    this.stop();
  }

  /**
   * Takes in the reply to a write, so that the writer does not act on older state while the watch catches up.
   * Returns that version of the object as the store keeps it.
   */
  remember(object: T): T {
    if (versionOf(object) > this.version) this.accept(object);
    const known = this.get(keyOf(object.metadata));
    return known && versionOf(known) === versionOf(object) ? known : object;
  }

  private async run(onSynced: () => void): Promise<void> {
    const { signal } = this.stopping;
    let mustList = true;
    for (let failures = 0; !signal.aborted;) {
      const startedAt = this.clock.now();
      try {
        await this.options.beforeConnecting?.();
        if (mustList) await (this.options.passing ? this.skipToNow() : this.list());
        mustList = false;
        this.isSynced = true;
        onSynced();
        await this.watch();
      } catch (error) {
        if (signal.aborted) return;
        if (error instanceof SilentWatch) continue;
        // 410: our version is too old. 504: it is newer than the server's, whose data went back in time.
        mustList ||= hasStatus(error, 410, 504);
        this.failure = error;
        if (!hasStatus(error, 410)) this.options.onError?.(error);
      }
      failures = this.clock.now() - startedAt > 5000 ? 0 : failures + 1;
      if (failures > 0) await this.clock.sleep(backoffMs(failures, 50, 3000), { signal }).catch(() => undefined);
    }
  }

  private async skipToNow(): Promise<void> {
    const options = { query: { limit: 1 }, signal: this.stopping.signal };
    const page = await this.client.json<Page<T>>('GET', pathOf(this.resource), options);
    this.version = Number(page.metadata.resourceVersion);
  }

  private async list(): Promise<void> {
    const { namespace, labelSelector, fieldSelector } = this.options;
    const unseen = new Map(this.values().map((object) => [keyOf(object.metadata), object]));
    const options = { namespace, labelSelector, fieldSelector, signal: this.stopping.signal };
    let version = 0;
    for await (const page of this.client.pages(this.resource, options)) {
      version = Number(page.metadata.resourceVersion);
      for (const object of page.items) {
        const key = keyOf(object.metadata);
        const known = unseen.get(key);
        unseen.delete(key);
        // The list overrules what we knew before it began, but not what a write has told us since.
        this.accept(object, known !== undefined && known === this.get(key));
      }
    }
    for (const [key, known] of unseen) if (this.get(key) === known) this.remove(key);
    this.version = version;
  }

  private async watch(): Promise<void> {
    const { namespace, labelSelector, fieldSelector, usesShortWatches } = this.options;
    const silenceMs = 1000 * SILENCE_SECONDS[usesShortWatches ? 'short' : 'usual'];
    const body = await this.client.open('GET', pathOf(this.resource, { namespace }), {
      query: {
        watch: true,
        allowWatchBookmarks: true,
        resourceVersion: this.version,
        timeoutSeconds: usesShortWatches ? SILENCE_SECONDS.short - randomInt(3, 8) : randomInt(900, 1800),
        labelSelector,
        fieldSelector,
      },
      signal: this.stopping.signal,
      timeoutMs: silenceMs,
      bodyTimeoutMs: 0,
    });
    this.failure = undefined;
    using silence = watchForSilence(this.clock, silenceMs, () => body.destroy(new SilentWatch()));
    const decoder = new TextDecoder();
    let partial = '';
    for await (const chunk of body as AsyncIterable<Buffer>) {
      silence.heard();
      const lines = decoder.decode(chunk, { stream: true }).split('\n');
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? '';
      for (const line of lines) this.handle(JSON.parse(line) as WatchEvent<T>);
    }
  }

  private handle(event: WatchEvent<T>): void {
    if (event.type === 'ERROR') throw new KubeError(event.object.code, event.object.reason, event.object.message);
    const { type, object } = event;
    this.version = versionOf(object);
    if (type === 'BOOKMARK') return;
    if (type !== 'DELETED') return this.accept(object);
    const key = keyOf(object.metadata);
    const known = this.get(key);
    if (known && versionOf(known) <= this.version) this.remove(key, this.trim(object));
  }

  private accept(object: T, overrule = false): void {
    const key = keyOf(object.metadata);
    const known = this.get(key);
    if (known && (versionOf(known) === versionOf(object) || (versionOf(known) > versionOf(object) && !overrule)))
      return;
    const kept = this.trim(object);
    if (!kept) this.remove(key);
    else if (this.options.passing) this.changed(key, kept, { current: kept });
    else this.put(kept);
  }

  private trim(object: T): T | undefined {
    // Lists leave out the type that watches give, and the same object must always look the same.
    object.metadata.managedFields = object.apiVersion = object.kind = undefined;
    return this.options.keep ? this.options.keep(object) : object;
  }
}
