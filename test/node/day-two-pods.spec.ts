import { afterAll, beforeAll } from '@jest/globals';
import { KUBERNETES_RELEASES } from '#setup/programs';
import { testDayTwo } from '../support/day-two.ts';
import { Platform } from '../support/platform.ts';

const platform = new Platform();
const rig = {
  brokenSource: 'absent.test',
  destroyEtcd: ({ id }) =>
    platform.super.run(`delete pvc/data-control-plane-0 pod/control-plane-0 -n vc-${id} --wait=false`),
};

beforeAll(async () => {
  await platform.start([KUBERNETES_RELEASES['1.33'], KUBERNETES_RELEASES['1.34']]);
  rig.vcm = await platform
    .instance({ flags: ['--snapshot-store=database'], env: { DATABASE_URL: platform.databaseUrl } })
    .start();
}, 400_000);
afterAll(() => platform.dispose());

testDayTwo(rig);
