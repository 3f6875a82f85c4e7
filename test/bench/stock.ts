import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LocalPlane } from '#libs/control-plane/process/local-plane';
import { pemFiles } from '#libs/control-plane/program';
import { apiServer } from '#libs/control-plane/programs/api-server';
import { controllerManager } from '#libs/control-plane/programs/controller-manager';
import { etcd } from '#libs/control-plane/programs/etcd';
import { SERVICE_ACCOUNTS } from '#libs/kube/resources';
import { createClusterKeys } from '#libs/pki/cluster-keys';
import { claimPort } from '#libs/runtime/ports';
import { until } from '#libs/runtime/until';
import { DEFAULT_RELEASE } from '#setup/programs';
import { processesIn } from '../support/processes.ts';
import { privateMiB, timed } from './measure.ts';

const TUNING = [
  'heartbeat-interval',
  'election-timeout',
  'snapshot-count',
  'kube-api-qps',
  'kube-api-burst',
  'profiling',
];

function untuned({ name, flags, files }) {
  return { name, files, flags: Object.fromEntries(Object.entries(flags).filter(([flag]) => !TUNING.includes(flag))) };
}

/** etcd, an API server and a controller manager with only the flags that they need, and no DNS. */
export async function measureStock(idleMs) {
  const dir = await mkdtemp(join(tmpdir(), 'vcm-bench-'));
  const keys = await createClusterKeys('stock');
  const host = '127.0.0.1';
  const plane = {
    release: DEFAULT_RELEASE,
    keys,
    serviceCidr: '10.0.0.0/16',
    apiIp: '10.0.0.1',
    host,
    // etcd's own default.
    etcdSize: 2 ** 31,
    apiPort: await claimPort(host),
  };
  const [store, api, controllers] = (await Promise.all([etcd(plane), apiServer(plane), controllerManager(plane)])).map(
    untuned,
  );
  api.flags['endpoint-reconciler-type'] = 'none';
  Object.assign(api.files, pemFiles('kubelet-client', keys.ca));
  let local;
  const usableMs = await timed(async () => {
    local = await LocalPlane.launch(dir, plane, [store, api, controllers], console.error);
    await until('the default account', () =>
      local.client.get(SERVICE_ACCOUNTS, { namespace: 'default', name: 'default' }),
    );
  });
  await sleep(idleMs);
  const memoryMiB = privateMiB(...processesIn(dir).map(({ pid }) => pid));
  await local.stop();
  await rm(dir, { recursive: true });
  return { usableMs, memoryMiB };
}
