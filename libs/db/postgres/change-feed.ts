import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import pg from 'pg';
import { describeError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';

const CHANNEL = 'vcm_changes';
const HEARTBEAT = 'heartbeat';
const HEARTBEAT_MS = 10_000;
const RETRY_MS = 500;
const MARKER = 'marker';
const MARKER_PATIENCE_MS = 2000;

/** Hears the id of a changed row, or nothing when any row may have changed unheard. */
export type ChangeListener = (id?: string) => void;

/** The notifications of Postgres. A heartbeat travels the same way, so a feed that has gone deaf is found out. */
export class ChangeFeed {
  private readonly listeners = new Set<{ table: string; listener: ChangeListener }>();
  private readonly oneQueryAtATime = pLimit(1);
  private readonly closing = new AbortController();
  private readonly running: Promise<void>;
  private listening: pg.Client | undefined;

  constructor(
    private readonly config: pg.ClientConfig,
    private readonly log: Logger,
  ) {
    this.running = this.run();
  }

  subscribe(table: string, listener: ChangeListener): () => void {
    const entry = { table, listener };
    this.listeners.add(entry);
    return () => this.listeners.delete(entry);
  }

  /**
   * Resolves to true once listeners have heard of all that was committed before the call, and to false if that cannot be
   * told. Notifications arrive in the order of their commits, so it sends one and waits for it.
   */
  async deliverAll(): Promise<boolean> {
    if (!this.listening) return false;
    const marker = randomUUID();
    const { promise, resolve } = Promise.withResolvers<boolean>();
    using cleanUp = new DisposableStack();
    cleanUp.use(setTimeout(resolve, MARKER_PATIENCE_MS, false));
    cleanUp.defer(this.subscribe(MARKER, (heard) => heard === marker && resolve(true)));
    this.notify(`${MARKER} ${marker}`).catch(() => resolve(false));
    return await promise;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.running;
  }

  private notify(payload: string): Promise<unknown> {
    return this.oneQueryAtATime(() => this.listening?.query(`NOTIFY ${CHANNEL}, '${payload}'`));
  }

  private async run(): Promise<void> {
    const { signal } = this.closing;
    let lastCause: string | undefined;
    while (!signal.aborted) {
      const client = new pg.Client({ ...this.config, query_timeout: HEARTBEAT_MS });
      const cause = await this.listen(client).catch(describeError);
      if (!signal.aborted && cause !== lastCause) this.log.warn({ cause }, 'Lost the notifications of Postgres');
      lastCause = cause;
      this.listening = undefined;
      client.connection.stream.destroy();
      await sleep(RETRY_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  private async listen(client: pg.Client): Promise<never> {
    const broken = new AbortController();
    const signal = AbortSignal.any([broken.signal, this.closing.signal]);
    let heard = true;
    client.on('error', (error) => broken.abort(error));
    client.on('notification', ({ payload = '' }) => {
      heard = true;
      const [changed, id] = payload.split(' ');
      for (const { table, listener } of this.listeners) if (table === changed) listener(id);
    });
    await client.connect();
    await client.query(`LISTEN ${CHANNEL}`);
    this.listening = client;
    for (const { listener } of this.listeners) listener();
    while (heard) {
      heard = false;
      await this.notify(HEARTBEAT);
      await sleep(HEARTBEAT_MS, undefined, { signal });
    }
    throw new Error('No notification arrives. A connection pooler must be in session mode.');
  }
}
