import { Counter, Gauge, Histogram, type Registry } from 'prom-client';

export interface SyncMetrics {
  waited: (cluster: string, milliseconds: number) => void;
  failed: (cluster: string, kind: string) => void;
  forget: (cluster: string, kinds: Iterable<string>) => void;
}

export function syncMetrics(
  registry: Registry,
  queueDepths: () => Iterable<[cluster: string, depth: number]>,
): SyncMetrics {
  const registers = [registry];
  const wait = new Histogram({
    name: 'vcm_sync_queue_wait_seconds',
    help: 'How long a change waited for a sync worker',
    labelNames: ['cluster'],
    buckets: [0.001, 0.01, 0.1, 1, 10],
    registers,
  });
  const errors = new Counter({
    name: 'vcm_sync_errors_total',
    help: 'Failed attempts to sync an object',
    labelNames: ['cluster', 'kind'],
    registers,
  });
  const depth: Gauge = new Gauge({
    name: 'vcm_sync_queue_depth',
    help: 'Objects that wait to be synced',
    labelNames: ['cluster'],
    registers,
    collect() {
      depth.reset();
      for (const [cluster, waiting] of queueDepths()) depth.set({ cluster }, waiting);
    },
  });
  return {
    waited: (cluster, milliseconds) => wait.observe({ cluster }, milliseconds / 1000),
    failed: (cluster, kind) => errors.inc({ cluster, kind }),
    forget(cluster, kinds) {
      wait.remove({ cluster });
      for (const kind of kinds) errors.remove({ cluster, kind });
    },
  };
}
