import { contains } from '#libs/domain/compare';
import { keyOf, type KubeObject } from '#libs/kube/objects';
import type { Kind } from '../engine/kind.ts';
import { warn } from '../engine/refusals.ts';
import { SERVICES } from '../engine/watches.ts';
import { accessRules, defaultAccount } from '../fixtures/access.ts';
import type { Fixture } from '../fixtures/fixture.ts';
import { hookConfigurations, HOOK_WATCHES } from '../fixtures/hooks.ts';
import { metricsApi } from '../fixtures/metrics-api.ts';
import { apiEndpoints, apiService, dnsService } from '../fixtures/system-services.ts';

/** What the syncer puts into every virtual cluster, and puts back when it is deleted or changed. */
export const fixtures: Kind = {
  name: 'fixtures',
  start(session, enqueue) {
    const all: Fixture[] = [
      ...hookConfigurations(session),
      apiService(session),
      dnsService(session),
      ...apiEndpoints(session),
      ...accessRules(),
      defaultAccount(),
      ...metricsApi(session),
    ];
    const keyFor = (kind: string, { metadata }: KubeObject): string => `${kind}/${keyOf(metadata)}`;
    const byKey = new Map(all.map((fixture) => [keyFor(fixture.resource.kind, fixture.object), fixture]));
    // The rest are not worth a watch in every cluster: the repair scan finds them.
    for (const watched of [session.watch(SERVICES), ...HOOK_WATCHES.map((watch) => session.watch(watch))]) {
      watched.onChange((object: KubeObject) => {
        const key = keyFor(watched.resource.kind, object);
        if (byKey.has(key)) enqueue(key);
      });
    }

    // What differs from the first is an older vcm's or the API server's, and no edit.
    const seen = new Set<string>();

    async function reconcile(key: string): Promise<void> {
      const fixture = byKey.get(key);
      if (!fixture) return;
      const { resource, object, restore } = fixture;
      const current = await session.tenant.get(resource, object.metadata);
      if (current && (fixture.yields || contains(current, object))) return void seen.add(key);
      if (!current) await session.tenant.create(resource, object);
      else if (restore) await restore(current);
      else await session.tenant.replace(resource, { ...object, metadata: { ...current.metadata, ...object.metadata } });
      if (current && seen.has(key))
        await warn(session, resource, current, 'vcm needs this object as it was, and has undone a change to it.');
    }

    return { keys: () => byKey.keys(), reconcile };
  },
};
