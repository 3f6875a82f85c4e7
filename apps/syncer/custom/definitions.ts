import { setTimeout as sleep } from 'node:timers/promises';
import type { CustomResource } from '#libs/contract/custom-resources';
import type { Definition } from '#libs/kube/objects';
import { DEFINITIONS } from '#libs/kube/resources';
import type { Logger } from '#libs/runtime/logger';
import { resourceOf } from '#libs/translate/custom/definition';
import { namesIn, type CustomObject } from '#libs/translate/custom/references';
import type { SuperCluster } from '../engine/super-cluster.ts';
import type { Watch } from '../engine/watches.ts';
import { hostHolders, type HostHolders } from '../network/host-index.ts';

/** A custom resource that is being synced. */
export interface CustomKind {
  rule: CustomResource;
  definition: Definition;
  /** Of the definition, in either cluster. */
  definitionWatch: Watch<Definition>;
  watch: Watch<CustomObject>;
  holders: HostHolders;
}

export interface CustomKinds {
  customKinds: CustomKind[];
  /** Some may be missing, since the super cluster has not said yet whether it has their CRDs. */
  lacksCustomKinds: boolean;
}

const PATIENCE_MS = 3000;

/** The super cluster's definitions, as far as any rule names them. */
export class Definitions {
  private readonly definitionWatches = new Map<string, Watch<Definition>>();
  private readonly watches = new Map<string, Watch<CustomObject>>();
  private readonly holders = new Map<string, HostHolders>();

  constructor(
    private readonly host: SuperCluster,
    private readonly onChange: () => void,
    private readonly log: Logger,
  ) {}

  /** A rule for a CRD that the super cluster lacks, or that has no namespace, does nothing. Of two for one, the later holds. */
  async kindsFor(rules: CustomResource[]): Promise<CustomKinds> {
    const kinds: CustomKind[] = [];
    for (const rule of new Map(rules.map((each) => [each.name, each])).values()) {
      const definitionWatch = this.definitionWatchOf(rule.name);
      const store = this.host.watch(definitionWatch);
      if (!store.isSynced && !store.failure)
        await Promise.race([store.synced, sleep(PATIENCE_MS, undefined, { ref: false })]);
      const definition = store.get(rule.name);
      if (definition?.spec.scope === 'Namespaced')
        kinds.push({
          rule,
          definition,
          definitionWatch,
          watch: this.watchOf(definition),
          holders: this.holdersOf(definition, rule),
        });
    }
    const lacksCustomKinds = rules.some(({ name }) => !this.host.watch(this.definitionWatchOf(name)).isSynced);
    return { customKinds: kinds, lacksCustomKinds };
  }

  private holdersOf(definition: Definition, rule: CustomResource): HostHolders {
    const { resource } = this.watchOf(definition);
    const key = [resource.apiVersion, resource.plural, ...rule.hosts].join(' ');
    return this.holders.getOrInsertComputed(key, () =>
      hostHolders<CustomObject>({ resource, isOptional: true }, (object) => namesIn(object, rule, 'host')),
    );
  }

  private definitionWatchOf(name: string): Watch<Definition> {
    const known = this.definitionWatches.get(name);
    if (known) return known;
    const watch = { resource: DEFINITIONS, fieldSelector: `metadata.name=${name}`, isOptional: true };
    this.definitionWatches.set(name, watch);
    const store = this.host.watch(watch);
    store.onChange(this.onChange);
    void store.synced.then(() => {
      this.onChange();
      if (store.get(name)?.spec.scope !== 'Namespaced')
        this.log.warn({ name }, 'The super cluster has no namespaced CRD of this name to sync');
    });
    return watch;
  }

  private watchOf(definition: Definition): Watch<CustomObject> {
    const resource = resourceOf(definition);
    return this.watches.getOrInsert(`${resource.apiVersion} ${resource.plural}`, { resource, isOptional: true });
  }
}
