import { keyOf, type KubeObject } from './objects.ts';

/** `current` is undefined after a deletion, and `previous` after a creation. `object` is whichever is the later. */
export type Listener<T> = (object: T, change: { current?: T; previous?: T }) => void;

/** Gives the values under which an object can be found. */
export type Indexer<T> = (object: T) => string[];

const NONE: ReadonlySet<string> = new Set();

/** Objects of one kind in memory, by `namespace/name` and by any index. Nobody may change an object in it. */
export class Store<T extends KubeObject> {
  private readonly objects = new Map<string, T>();
  private readonly indexes = new Map<Indexer<T>, Map<string, Set<string>>>();
  private readonly listeners = new Set<Listener<T>>();

  get size(): number {
    return this.objects.size;
  }

  get(key: string): T | undefined {
    return this.objects.get(key);
  }

  keys(): MapIterator<string> {
    return this.objects.keys();
  }

  values(): MapIterator<T> {
    return this.objects.values();
  }

  /** The keys of the objects for which `indexer` gives `value`. The index is built on first use, then kept. */
  keysBy(indexer: Indexer<T>, value: string): ReadonlySet<string> {
    let index = this.indexes.get(indexer);
    if (!index) {
      this.indexes.set(indexer, (index = new Map()));
      for (const [key, object] of this.objects) link(index, indexer(object), key);
    }
    return index.get(value) ?? NONE;
  }

  by(indexer: Indexer<T>, value: string): T[] {
    return [...this.keysBy(indexer, value)].flatMap((key) => this.objects.get(key) ?? []);
  }

  /** Returns a function that stops listening. */
  onChange(listener: Listener<T>): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  protected put(current: T): void {
    const key = keyOf(current.metadata);
    const previous = this.objects.get(key);
    this.objects.set(key, current);
    this.changed(key, current, { current, previous });
  }

  protected remove(key: string, last?: T): void {
    const previous = this.objects.get(key);
    if (!previous) return;
    this.objects.delete(key);
    this.changed(key, last ?? previous, { previous });
  }

  protected changed(key: string, object: T, change: { current?: T; previous?: T }): void {
    for (const [indexer, index] of this.indexes) {
      if (change.previous) unlink(index, indexer(change.previous), key);
      if (change.current) link(index, indexer(change.current), key);
    }
    for (const listener of this.listeners) listener(object, change);
  }
}

function link(index: Map<string, Set<string>>, values: string[], key: string): void {
  for (const value of values) index.getOrInsertComputed(value, () => new Set()).add(key);
}

function unlink(index: Map<string, Set<string>>, values: string[], key: string): void {
  for (const value of values) {
    const keys = index.get(value);
    if (keys?.delete(key) && keys.size === 0) index.delete(value);
  }
}

export const byNamespace: Indexer<KubeObject> = ({ metadata }) => [metadata.namespace ?? ''];
