import { isDeepStrictEqual } from 'node:util';
import { sharedRun } from '#libs/runtime/shared-run';
import type { ChangeFeed } from './change-feed.ts';
import { forEveryone } from './fair-pool.ts';

const RETRY_MS = 500;

/** Reads the rows with these ids, or all of them. */
export type RowLoader<Row> = (ids?: string[]) => Promise<Row[]>;

/** A table in memory. It follows Postgres, and goes on answering while that is down. */
export class Mirror<Row extends { id: string }> {
  private readonly rows = new Map<string, Row>();
  private readonly listeners = new Set<(id: string, previous?: Row) => void>();
  private readonly unsubscribe: () => void;
  private stale: Set<string> | 'all' = new Set();
  private readonly readStale = sharedRun(() => forEveryone(() => this.read()));
  private closed = false;

  constructor(
    changes: ChangeFeed,
    table: string,
    private readonly load: RowLoader<Row>,
  ) {
    this.unsubscribe = changes.subscribe(table, (id) => this.follow(id));
  }

  get(id: string): Row | undefined {
    return this.rows.get(id);
  }

  all(): MapIterator<Row> {
    return this.rows.values();
  }

  /** Returns a function that stops listening. */
  onChange(listener: (id: string, previous?: Row) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Resolves once the row, or without an id the table, is as fresh as this call. Calls at one time share a query. */
  refresh(id?: string): Promise<void> {
    if (id === undefined) this.stale = 'all';
    else if (this.stale !== 'all') this.stale.add(id);
    return this.readStale();
  }

  /** Resolves to the row as it is when `isDone` holds, or when the time is up. */
  async waitFor(id: string, isDone: (row: Row | undefined) => boolean, timeoutMs: number): Promise<Row | undefined> {
    if (timeoutMs > 0 && !isDone(this.get(id))) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const timer = setTimeout(resolve, timeoutMs).unref();
      const stop = this.onChange((changed) => changed === id && isDone(this.get(id)) && resolve());
      await promise;
      clearTimeout(timer);
      stop();
    }
    return this.get(id);
  }

  close(): void {
    this.closed = true;
    this.unsubscribe();
  }

  private follow(id?: string): void {
    if (!this.closed) this.refresh(id).catch(() => setTimeout(() => this.follow(id), RETRY_MS).unref());
  }

  private async read(): Promise<void> {
    const ids = this.stale === 'all' ? undefined : [...this.stale];
    this.stale = new Set();
    const found = await this.load(ids);
    const fresh = new Map(found.map((row) => [row.id, row]));
    const affected = [...new Set([...(ids ?? this.rows.keys()), ...fresh.keys()])].filter(
      (id) => !isDeepStrictEqual(this.rows.get(id), fresh.get(id)),
    );
    const before = new Map(affected.map((id) => [id, this.rows.get(id)]));
    for (const id of affected) {
      const row = fresh.get(id);
      if (row) this.rows.set(id, row);
      else this.rows.delete(id);
    }
    for (const listener of this.listeners) for (const [id, previous] of before) listener(id, previous);
  }
}
