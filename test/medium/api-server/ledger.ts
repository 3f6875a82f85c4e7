import { beforeEach, describe, expect, jest, test } from '@jest/globals';
import { budgetKey } from '#apps/syncer/budget/cost';
import { Ledger } from '#apps/syncer/budget/ledger';
import { withinBudget } from '#apps/syncer/budget/within-budget';
import { SuperCluster } from '#apps/syncer/engine/super-cluster';
import { CONFIG_MAPS } from '#apps/syncer/engine/watches';
import { superNamespace } from '#libs/domain/names';
import { applyIfChanged } from '#libs/kube/apply-if-changed';
import { KubeClient } from '#libs/kube/client';
import { createLogger } from '#libs/runtime/logger';
import { translateConfigMap } from '#libs/translate/config';
import { Refusal } from '#libs/translate/refusal';
import { ManualClock } from '../manual-clock.ts';
import { soon } from './soon.ts';

export const describeLedger = (server) =>
  describe('Ledger', () => {
    let [count, installationId, records, small, large, foreign] = [0];

    // One tenant may have 5 objects, of which its small cluster may have 2. Another tenant has a cluster too.
    beforeEach(async () => {
      installationId = `ledger${count++}`;
      [small, large, foreign] = ['small', 'large', 'foreign'].map((name) => installationId + name);
      const tenant = { budget: { objects: 5 } };
      records = new Map([
        [small, { tenantId: 'one', tenant, quota: { objects: 2 } }],
        [large, { tenantId: 'one', tenant, quota: {} }],
        [foreign, { tenantId: 'other', tenant, quota: {} }],
      ]);
      await Promise.all(records.keys().map((id) => server.createNamespace(superNamespace(id, 'default'))));
    });

    const directory = {
      get: (id) => records.get(id),
      idsOf: (tenantId) => records.keys().filter((id) => records.get(id).tenantId === tenantId),
      onChange: () => undefined,
    };
    const scopeOf = (clusterId) => ({ installationId, clusterId });
    const copyOf = (clusterId, name) =>
      translateConfigMap({ metadata: { name, namespace: 'default', uid: name } }, scopeOf(clusterId));
    const remove = (clusterId, name) => server.client.delete(CONFIG_MAPS.resource, copyOf(clusterId, name).metadata);
    const stored = async (clusterId) =>
      (await server.client.list(CONFIG_MAPS.resource, { namespace: superNamespace(clusterId, 'default') })).length;

    /** A ledger that is fed by a watch and spent by writes, as in a syncer that has just started. */
    async function startLedger() {
      const clock = new ManualClock();
      const ledger = new Ledger(directory, () => undefined, clock);
      const client = new KubeClient(server.client.connection);
      const host = new SuperCluster(client, installationId, ledger, createLogger('silent'));
      const { reflector } = host.copies(CONFIG_MAPS);
      await reflector.synced;
      const write = (clusterId, name, retry) => {
        const wanted = copyOf(clusterId, name);
        const session = { syncer: { ledger }, scope: scopeOf(clusterId) };
        return withinBudget(session, CONFIG_MAPS, { wanted, retry }, () => applyIfChanged(reflector, wanted));
      };
      return {
        clock,
        ledger,
        write,
        writeAll: (clusterId, ...names) => Promise.all(names.map((name) => write(clusterId, name))),
        reserve: (clusterId, name, isNeeded) =>
          ledger.reserve(clusterId, budgetKey(CONFIG_MAPS, copyOf(clusterId, name)), { objects: 1 }, isNeeded),
        used: (clusterId) => ledger.usedBy(clusterId).objects ?? 0,
        [Symbol.asyncDispose]: () => host.close(),
      };
    }

    test("holds a cluster to its quota and a tenant to its budget, and counts no other tenant's", async () => {
      await using syncer = await startLedger();
      await syncer.writeAll(small, 'a', 'b');
      await expect(syncer.write(small, 'c')).rejects.toThrow("Over the cluster's quota for objects");
      await syncer.writeAll(large, 'a', 'b', 'c');
      await expect(syncer.write(large, 'd')).rejects.toThrow("Over the tenant's budget for objects");
      await syncer.write(foreign, 'a');
      expect(await Promise.all([small, large, foreign].map(stored))).toEqual([2, 3, 1]);
    });

    test('of writes that race, exactly as many succeed as there is room for, and each counts once', async () => {
      await using syncer = await startLedger();
      const writes = Array.from({ length: 40 }, (_, index) =>
        syncer.write(index % 2 ? small : large, `racer-${index}`),
      );
      const refusals = (await Promise.allSettled(writes)).flatMap(({ reason }) => reason ?? []);
      expect(refusals).toEqual(Array(35).fill(expect.any(Refusal)));
      // When the watch shows this, it has shown the writes before it.
      await server.client.create(CONFIG_MAPS.resource, copyOf(foreign, 'marker'));
      await soon(() => expect(syncer.used(foreign)).toBe(1));
      expect([small, large].map(syncer.used)).toEqual([2, 3]);
      expect(await Promise.all([small, large].map(stored))).toEqual([2, 3]);
    });

    test('a write that the server refuses gives its room back', async () => {
      await using syncer = await startLedger();
      await expect(syncer.write(small, 'Not_A_Name')).rejects.toMatchObject({ status: 422 });
      expect(syncer.used(small)).toBe(0);
    });

    test('one freed place calls back one of the writes that wait', async () => {
      await using syncer = await startLedger();
      await syncer.writeAll(small, 'a', 'b');
      const [first, second] = [jest.fn(), jest.fn()];
      await expect(syncer.write(small, 'first', first)).rejects.toThrow('It goes ahead when there is room');
      await expect(syncer.write(small, 'second', second)).rejects.toThrow(Refusal);
      await remove(small, 'a');
      await soon(() => expect(syncer.used(small)).toBe(1));
      await syncer.clock.advance(200);
      expect(first).toHaveBeenCalledTimes(1);
      await syncer.write(small, 'first');
      await syncer.clock.advance(1000);
      expect(second).not.toHaveBeenCalled();
    });

    test('a reservation keeps room for its own write, and runs out once it is no longer needed', async () => {
      await using syncer = await startLedger();
      let isNeeded = true;
      for (const name of ['written', 'abandoned']) syncer.reserve(small, name, () => isNeeded);
      await expect(syncer.write(small, 'other')).rejects.toThrow(Refusal);
      await syncer.write(small, 'written');
      await syncer.clock.advance(60_000);
      expect(syncer.used(small)).toBe(2);
      isNeeded = false;
      await syncer.clock.advance(10_000);
      expect([syncer.used(small), syncer.clock.sleepers.size]).toEqual([1, 0]);
    });

    test('after a restart it counts what the super cluster has, also what changed meanwhile', async () => {
      {
        await using before = await startLedger();
        await Promise.all([before.writeAll(small, 'a', 'b'), before.writeAll(large, 'a', 'b')]);
        before.reserve(large, 'never-written', () => true);
      }
      await remove(small, 'a');
      // A write that was under way when the syncer ended.
      await server.client.create(CONFIG_MAPS.resource, copyOf(large, 'late'));
      await using syncer = await startLedger();
      expect([small, large].map(syncer.used)).toEqual([1, 3]);
      await syncer.write(large, 'last');
      await expect(syncer.write(large, 'one-too-many')).rejects.toThrow("Over the tenant's budget");
    });
  });
