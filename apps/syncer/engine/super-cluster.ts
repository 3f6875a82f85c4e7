import { INSTALLATION_LABEL } from '#libs/domain/ownership';
import type { KubeClient } from '#libs/kube/client';
import { hasStatus } from '#libs/kube/kube-error';
import type { KubeObject } from '#libs/kube/objects';
import { Reflector, type ReflectorOptions } from '#libs/kube/reflector';
import { describeError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { clusterOf } from '#libs/translate/metadata';
import { budgetKey, changeInCost } from '../budget/cost.ts';
import type { Ledger } from '../budget/ledger.ts';
import { CopyStore } from './copies.ts';
import type { Watch } from './watches.ts';

/** The super cluster, watched once for each kind however many virtual clusters there are. */
export class SuperCluster implements AsyncDisposable {
  private readonly shared = new Map<object, unknown>();
  private readonly copyStores = new Map<object, unknown>();
  private readonly reflectors: { stop: () => void; failure: unknown }[] = [];
  private readonly optional = new WeakSet<object>();

  constructor(
    readonly client: KubeClient,
    private readonly installationId: string,
    private readonly ledger: Ledger,
    private readonly log: Logger,
  ) {}

  /** Why what we know of it may be out of date, or undefined. */
  get failure(): unknown {
    return this.reflectors.find(
      (each) => !this.optional.has(each) && each.failure !== undefined && !hasStatus(each.failure, 410),
    )?.failure;
  }

  /** Objects that belong to no virtual cluster, such as nodes. */
  watch<T extends KubeObject>(watch: Watch<T>): Reflector<T> {
    return this.shared.getOrInsertComputed(watch, () => this.reflect(watch)) as Reflector<T>;
  }

  copies<T extends KubeObject>(watch: Watch<T>): CopyStore<T> {
    if (!this.copyStores.has(watch)) {
      const labelSelector = watch.clusterOf ? undefined : `${INSTALLATION_LABEL}=${this.installationId}`;
      const reflector = this.reflect(watch, { labelSelector });
      this.copyStores.set(watch, new CopyStore(reflector, watch.clusterOf));
      // Here, and not in a session: what a cluster has counts whether or not it is being synced.
      if (!watch.clusterOf) {
        reflector.onChange((copy, { previous, current }) => {
          // The watch may show a new copy before its write has returned, and it must not count twice.
          if (!previous) this.ledger.release(clusterOf(copy), budgetKey(watch, copy));
          this.ledger.charge(clusterOf(copy), changeInCost(watch, previous, current));
        });
      }
    }
    return this.copyStores.get(watch) as CopyStore<T>;
  }

  async close(): Promise<void> {
    for (const reflector of this.reflectors) reflector.stop();
    await this.client.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private reflect<T extends KubeObject>(watch: Watch<T>, options?: ReflectorOptions<T>): Reflector<T> {
    const { kind } = watch.resource;
    const onError = (error: unknown): void =>
      this.log.warn({ kind, cause: describeError(error) }, 'Cannot watch the super cluster');
    const reflector = new Reflector(this.client, watch.resource, {
      ...watch,
      ...options,
      onError,
      usesShortWatches: true,
    });
    this.reflectors.push(reflector);
    if (watch.isOptional) this.optional.add(reflector);
    return reflector;
  }
}
