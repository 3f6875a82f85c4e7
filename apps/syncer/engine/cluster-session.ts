import { setMaxListeners } from 'node:events';
import type { Scope } from '#libs/domain/policy';
import type { KubeClient } from '#libs/kube/client';
import type { Lane } from '#libs/kube/fair-queue';
import { hasStatus } from '#libs/kube/kube-error';
import type { KubeObject } from '#libs/kube/objects';
import { Reflector } from '#libs/kube/reflector';
import { NAMESPACES } from '#libs/kube/resources';
import type { Listener } from '#libs/kube/store';
import { describeError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { Refusal } from '#libs/translate/refusal';
import { Copies } from './copies.ts';
import { NotYet, type Enqueue, type Kind, type Reconciler } from './kind.ts';
import type { Session, Syncer, VirtualCluster } from './session.ts';
import type { Watch } from './watches.ts';

/** The syncing of one virtual cluster, for as long as one launch of its control plane lasts. */
export class ClusterSession implements Session {
  readonly tenant: KubeClient;
  readonly host: KubeClient;
  readonly scope: Scope;
  readonly log: Logger;
  private readonly ending = new AbortController();
  private readonly lane: Lane;
  private readonly reflectors = new Map<object, unknown>();
  private readonly caches = new Set<{ isSynced: boolean; failure: unknown; resource: { plural: string } }>();
  private readonly reconcilers = new Map<string, Reconciler>();
  private readonly inProgress = new Map<string, Promise<void>>();
  private working = false;
  /** The uid of kube-system, once the cluster's data is known to be what the copies were made from. */
  dataUid: string | undefined;

  constructor(
    readonly syncer: Syncer,
    readonly cluster: VirtualCluster,
    kinds: Kind[],
  ) {
    setMaxListeners(0, this.signal);
    this.tenant = cluster.client;
    this.host = syncer.host.client;
    this.scope = cluster.scope;
    this.log = syncer.log.child({ cluster: this.scope.clusterId });
    this.lane = syncer.queue.lane({
      reconcile: (item) => this.run(item),
      onError: (error, item) => this.failed(error, item),
      onStart: (waitedMs) => syncer.metrics.waited(this.scope.clusterId, waitedMs),
    });
    for (const kind of kinds) this.reconcilers.set(kind.name, kind.start(this, this.enqueuer(kind)));
  }

  get signal(): AbortSignal {
    return this.ending.signal;
  }

  get isSynced(): boolean {
    return this.caches.values().every(({ isSynced }) => isSynced);
  }

  get queueDepth(): number {
    return this.lane.depth;
  }

  watch<T extends KubeObject>(watch: Watch<T>): Reflector<T> {
    if (!this.reflectors.has(watch)) {
      const onError = (error: unknown): void =>
        this.log.debug({ kind: watch.resource.kind, cause: describeError(error) }, 'Watch failed');
      const reflector = new Reflector(this.tenant, watch.resource, {
        ...watch,
        onError,
        beforeConnecting: () => this.requireUnchangedData(),
      });
      this.signal.addEventListener('abort', () => reflector.stop());
      this.reflectors.set(watch, reflector);
      if (!watch.isOptional) this.caches.add(reflector);
    }
    return this.reflectors.get(watch) as Reflector<T>;
  }

  copies<T extends KubeObject>(watch: Watch<T>): Copies<T> {
    const store = this.syncer.host.copies(watch);
    if (!watch.isOptional) this.caches.add(store.reflector);
    return new Copies(store, this.scope.clusterId, this.signal);
  }

  shared<T extends KubeObject>(watch: Watch<T>, listener?: Listener<T>): Reflector<T> {
    const reflector = this.syncer.host.watch(watch);
    this.caches.add(reflector);
    if (listener) this.signal.addEventListener('abort', reflector.onChange(listener));
    return reflector;
  }

  /** Throws until every cache is filled. Before that, what a cache lacks may well exist. */
  requireSynced(): void {
    const cache = this.caches.values().find(({ isSynced }) => !isSynced);
    if (cache) throw new NotYet(`The ${cache.resource.plural} are not listed yet`, { cause: cache.failure });
  }

  private enqueuer({ name }: Kind): Enqueue {
    return (key, when) => {
      if (!this.working) return;
      const item = `${name} ${key}`;
      if (when === undefined) this.lane.add(item);
      else if (when === 'background') this.lane.addBackground(item);
      else this.lane.addAfter(item, when.afterMs);
    };
  }

  converge({ name }: Pick<Kind, 'name'>, key: string): Promise<void> {
    return this.run(`${name} ${key}`);
  }

  keysOf({ name }: Kind): string[] {
    return [...new Set(this.reconcilers.get(name)?.keys())];
  }

  /** Queues every key. The first call, which must follow `requireSynced`, begins the work. */
  scan(): void {
    this.working = true;
    for (const [name, { keys }] of this.reconcilers)
      for (const key of keys()) this.lane.addBackground(`${name} ${key}`);
  }

  async close(): Promise<void> {
    this.ending.abort();
    await Promise.all([this.lane.close(), this.tenant.close()]);
    await Promise.allSettled(this.inProgress.values());
    this.syncer.metrics.forget(this.scope.clusterId, this.reconcilers.keys());
  }

  /** An API server may come back with an empty etcd, which the caches must never take for the tenant's deletions. */
  private async requireUnchangedData(): Promise<void> {
    if (!this.dataUid) return;
    const live = await this.tenant.get(NAMESPACES, { name: 'kube-system' });
    if (live?.metadata.uid !== this.dataUid) this.ending.abort();
    this.signal.throwIfAborted();
  }

  private async run(item: string): Promise<void> {
    while (this.inProgress.has(item)) await this.inProgress.get(item)?.catch(() => undefined);
    this.signal.throwIfAborted();
    if (!this.working) throw new NotYet('The sync of this cluster has not begun');
    const space = item.indexOf(' ');
    const kind = item.slice(0, space);
    const reconciler = this.reconcilers.get(kind);
    if (!reconciler) throw new Error(`There is no kind ${kind}`);
    const work = reconciler.reconcile(item.slice(space + 1)).finally(() => this.inProgress.delete(item));
    this.inProgress.set(item, work);
    await work;
  }

  private failed(error: unknown, item: string): void {
    const expected = error instanceof NotYet || error instanceof Refusal || hasStatus(error, 404, 409);
    if (!expected) this.syncer.metrics.failed(this.scope.clusterId, item.slice(0, item.indexOf(' ')));
    this.log[expected ? 'debug' : 'warn']({ item, cause: describeError(error) }, 'Sync will be retried');
  }
}
