import { setTimeout as sleep } from 'node:timers/promises';
import { clusterIdIn } from '#libs/domain/names';
import { CONTROL_PLANE_LABEL } from '#libs/domain/ownership';
import { applyIfChanged } from '#libs/kube/apply-if-changed';
import type { KubeClient } from '#libs/kube/client';
import { keyOf, type KubeObject, type Labels, type ObjectRef } from '#libs/kube/objects';
import { Reflector } from '#libs/kube/reflector';
import type { Resource } from '#libs/kube/resources';

/** What the manager keeps in the super cluster for control planes. It is watched, so that a change to it is undone. */
export class SystemObjects {
  readonly labels: Labels;
  readonly selector: string;
  private readonly stores = new Map<Resource, Reflector<KubeObject>>();
  private readonly listeners = new Set<(clusterId: string) => void>();

  constructor(
    readonly client: KubeClient,
    readonly installationId: string,
  ) {
    this.labels = { [CONTROL_PLANE_LABEL]: installationId };
    this.selector = `${CONTROL_PLANE_LABEL}=${installationId}`;
  }

  onChange(listener: (clusterId: string) => void): void {
    this.listeners.add(listener);
  }

  /** Tells that something has happened to a control plane. */
  announce(clusterId: string): void {
    for (const listener of this.listeners) listener(clusterId);
  }

  async store<T extends KubeObject>(resource: Resource<T>): Promise<Reflector<T>> {
    const store = this.stores.get(resource) ?? this.watch(resource);
    while (!store.isSynced) {
      if (store.failure)
        throw new Error(`Cannot list the super cluster's ${resource.plural}`, { cause: store.failure });
      await Promise.race([store.synced, sleep(200)]);
    }
    return store as unknown as Reflector<T>;
  }

  async get<T extends KubeObject>(resource: Resource<T>, ref: ObjectRef): Promise<T | undefined> {
    return (await this.store(resource)).get(keyOf(ref));
  }

  /** Writes the object unless it is as wanted. */
  async ensure<T extends KubeObject>(resource: Resource<T>, wanted: T): Promise<T> {
    const store = await this.store(resource);
    const metadata = { ...wanted.metadata, labels: { ...wanted.metadata.labels, ...this.labels } };
    return applyIfChanged(store, { ...wanted, metadata }, store.get(keyOf(metadata)));
  }

  close(): void {
    for (const store of this.stores.values()) store.stop();
  }

  private watch(resource: Resource): Reflector<KubeObject> {
    const store = new Reflector(this.client, resource, { labelSelector: this.selector, usesShortWatches: true });
    store.onChange(({ metadata }) => {
      const id = store.isSynced && clusterIdIn(metadata.namespace ?? metadata.name);
      if (id) this.announce(id);
    });
    this.stores.set(resource, store);
    return store;
  }
}
