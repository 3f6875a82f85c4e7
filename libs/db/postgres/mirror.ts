import { isDeepStrictEqual } from 'node:util';
import { sharedRun } from '#libs/runtime/shared-run';
import type { ChangeFeed } from './change-feed.ts';
import { forEveryone } from './fair-pool.ts';

const RETRY_MS = 500;

/** Reads the rows with these ids, or all of them. */
export type RowLoader<Row> = (ids?: string[]) => Promise<Row[]>;

/** A table in memory. It follows Postgres, and goes on answering while that is down. */
export class Mirror<Row extends { id: string }> implements Disposable {
  private readonly rows = new Map<string, Row>();
  private readonly listeners = new Set<(id: string, previous?: Row) => void>();
  private readonly waiters = new Map<string, Set<() => void>>();
  private readonly unsubscribe: () => void;
  private stale: Set<string> | 'all' = new Set();
  private readonly readStale = sharedRun(() => forEveryone(() => this.read()));
  private closed = false;

  constructor(
    private readonly changes: ChangeFeed,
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
    this.markStale(id);
    return this.readStale();
  }

  /** The same for the whole table, at the cost of only the changes that it has not heard of yet. */
  async catchUp(): Promise<void> {
    if (await this.changes.deliverAll()) await this.readStale();
    else await this.refresh();
  }

  /** Resolves to the row as it is when `isDone` holds, or when the time is up. */
  async waitFor(id: string, isDone: (row: Row | undefined) => boolean, timeoutMs: number): Promise<Row | undefined> {
    if (timeoutMs > 0 && !isDone(this.get(id))) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const timer = setTimeout(resolve, timeoutMs).unref();
      const look = (): unknown => isDone(this.get(id)) && resolve();
      const waiters = this.waiters.getOrInsert(id, new Set()).add(look);
      await promise;
      clearTimeout(timer);
      waiters.delete(look);
      if (waiters.size === 0) this.waiters.delete(id);
    }
    return this.get(id);
  }

  [Symbol.dispose](): void {
    this.closed = true;
    this.unsubscribe();
  }

  private markStale(id: string | undefined): void {
    if (id === undefined) this.stale = 'all';
    else if (this.stale !== 'all') this.stale.add(id);
  }

  private follow(id?: string): void {
    if (!this.closed) this.refresh(id).catch(() => setTimeout(() => this.follow(id), RETRY_MS).unref());
  }

  private async read(): Promise<void> {
    const ids = this.stale === 'all' ? undefined : [...this.stale];
    this.stale = new Set();
    if (ids?.length === 0) return;
    const found = await this.load(ids).catch((error: unknown) => {
      for (const id of ids ?? [undefined]) this.markStale(id);
      throw error;
    });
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
    for (const id of affected) for (const look of this.waiters.get(id) ?? []) look();
  }
}
