import type { KubeObject } from '#libs/kube/objects';
import type { Reflector } from '#libs/kube/reflector';
import type { Indexer, Listener } from '#libs/kube/store';
import { clusterOf, originKey } from '#libs/translate/metadata';

const byOrigin: Indexer<KubeObject> = (copy) => {
  const key = originKey(copy);
  return key ? [`${clusterOf(copy)}/${key}`] : [];
};

/** The super cluster's objects of one kind, sorted by the virtual cluster that they belong to. */
export class CopyStore<T extends KubeObject> {
  private readonly listeners = new Map<string, Set<Listener<T>>>();
  readonly byCluster: Indexer<T>;

  constructor(
    readonly reflector: Reflector<T>,
    ownerOf: (object: T) => string | undefined = clusterOf,
  ) {
    this.byCluster = (object) => [ownerOf(object) ?? ''];
    reflector.onChange((object, change) => {
      for (const listener of this.listeners.get(ownerOf(object) ?? '') ?? []) listener(object, change);
    });
  }

  listen(clusterId: string, listener: Listener<T>, until: AbortSignal): void {
    const listeners = this.listeners.getOrInsert(clusterId, new Set()).add(listener);
    until.addEventListener('abort', () => {
      listeners.delete(listener);
      if (listeners.size === 0) this.listeners.delete(clusterId);
    });
  }
}

/** One virtual cluster's part of a CopyStore. */
export class Copies<T extends KubeObject> {
  readonly reflector: Reflector<T>;

  constructor(
    private readonly store: CopyStore<T>,
    private readonly clusterId: string,
    private readonly until: AbortSignal,
  ) {
    this.reflector = store.reflector;
  }

  /** The copy of the tenant's object with this key. */
  of(key: string): T | undefined {
    return this.reflector.by(byOrigin, `${this.clusterId}/${key}`)[0];
  }

  all(): T[] {
    return this.reflector.by(this.store.byCluster, this.clusterId);
  }

  originKeys(): string[] {
    return this.all().flatMap((copy) => originKey(copy) ?? []);
  }

  onChange(listener: Listener<T>): void {
    this.store.listen(this.clusterId, listener, this.until);
  }

  /** Tells the key of the tenant's object whenever its copy changes. */
  onOriginChange(listener: (key: string) => void): void {
    this.onChange((copy) => {
      const key = originKey(copy);
      if (key) listener(key);
    });
  }
}
