import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll } from '@jest/globals';
import { testDayTwo } from '../support/day-two.ts';
import { Instance } from '../support/instance.ts';
import { Platform } from '../support/platform.ts';
import { processesIn } from '../support/processes.ts';

// On a super cluster of its own, pods outlive a kill -9 of vcm.
const platform = new Platform();
const rig = {
  brokenSource: join(platform.dir, 'broken'),
  destroyEtcd({ id }) {
    const dir = join(rig.vcm.dataDir, 'clusters', id);
    rmSync(join(dir, 'etcd'), { recursive: true });
    for (const { pid } of processesIn(dir)) process.kill(pid, 'SIGKILL');
  },
};

beforeAll(async () => {
  await platform.start([]);
  mkdirSync(rig.brokenSource);
  for (const name of ['kube-apiserver', 'kube-controller-manager'])
    writeFileSync(join(rig.brokenSource, name), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  rig.vcm = await new Instance({
    flags: [`--super-kubeconfig=${platform.super.kubeconfig}`, '--allow-open-network'],
    env: { DATABASE_URL: platform.databaseUrl },
  }).start();
  rig.vcm.super = platform.super;
}, 400_000);

afterAll(async () => {
  await rig.vcm?.dispose();
  await platform.dispose();
});

testDayTwo(rig);
