import { Counter, Gauge, type Registry } from 'prom-client';
import { type ClusterRecord, conditionsOf } from '#libs/domain/cluster';
import { phaseOf } from '#libs/domain/lifecycle';
import type { Context, ManagerContext } from './lifecycle/context.ts';
import { poolMembers } from './pool.ts';

type Sample = [value: number | undefined, labels?: Record<string, string>];

/** Each manager reports the clusters that it holds. */
export function managerMetrics(
  { directory, shares }: ManagerContext,
  registry: Registry,
): Pick<Context, 'onSnapshotFailure'> & { etcdFullness: Map<string, number> } {
  const etcdFullness = new Map<string, number>();
  directory.onChange((id) => directory.get(id) ?? etcdFullness.delete(id));

  function gauge(name: string, help: string, more: string[], samplesOf: (record: ClusterRecord) => Sample[]): void {
    const made: Gauge = new Gauge({
      name: `vcm_cluster_${name}`,
      help,
      labelNames: ['cluster', 'tenant', 'name', ...more],
      registers: [registry],
      collect() {
        made.reset();
        for (const record of directory.all().filter(({ id, tenant }) => tenant && shares.holds(id))) {
          const identity = { cluster: record.id, tenant: record.tenant?.name, name: record.name };
          for (const [value, labels] of samplesOf(record))
            if (value !== undefined) made.set({ ...identity, ...labels }, value);
        }
      },
    });
  }

  gauge('phase', 'Is 1 for the phase that a cluster is in', ['phase'], (record) => [[1, { phase: phaseOf(record) }]]);
  gauge('condition', 'Is 1 for a condition that holds', ['type', 'reason'], (record) =>
    Object.entries(conditionsOf(record)).map(([type, { status, reason }]) => [Number(status), { type, reason }]),
  );
  gauge('certificate_expiry_seconds', "When an awake cluster's certificates end", [], ({ certifiedUntil, sleep }) => [
    [certifiedUntil && !sleep ? certifiedUntil.getTime() / 1000 : undefined],
  ]);
  gauge('etcd_fullness_ratio', 'The share of its quota that a cluster has in etcd', [], ({ id }) => [
    [etcdFullness.get(id)],
  ]);
  const snapshotFailures = new Counter({
    name: 'vcm_snapshot_failures_total',
    help: 'Snapshots that could not be taken',
    labelNames: ['reason'],
    registers: [registry],
  });
  const ready: Gauge = new Gauge({
    name: 'vcm_pool_ready',
    help: 'Unclaimed clusters that are running',
    registers: [registry],
    collect: () => ready.set(poolMembers({ directory }).filter((each) => phaseOf(each) === 'Running').length),
  });
  return { etcdFullness, onSnapshotFailure: (reason) => snapshotFailures.inc({ reason }) };
}
