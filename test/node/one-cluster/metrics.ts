import { beforeAll, expect, test } from '@jest/globals';
import { eventually } from '../../support/eventually.ts';
import { container, deployment, pod } from '../../support/manifests.ts';

export function testMetrics(rig) {
  const { vcm } = rig;
  let dev, neighbour;

  beforeAll(async () => {
    ({ dev } = rig);
    const resources = { requests: { cpu: '20m' }, limits: { cpu: '100m' } };
    await dev.apply(
      deployment('busy', 1, { containers: [container({ command: ['sh', '-c', 'while :; do :; done'], resources })] }),
    );
    neighbour = await vcm.createCluster('other', 'dev');
    await neighbour.start(pod('quiet'));
  });

  test('kubectl top shows the tenant’s own pods, and only their share of a node', async () => {
    await eventually(async () =>
      expect(await dev.run('top pods -A --no-headers')).toMatch(/^default +busy-\S+ +\d{2,3}m +\d+Mi$/),
    );
    await eventually(async () => {
      expect(await neighbour.run('top pods -A --no-headers')).toMatch(/^default +quiet +\dm +\d+Mi$/);
      expect(await neighbour.run('top nodes --no-headers')).toMatch(/^vcm-node +\dm /);
    });
  });

  test('an autoscaler adds pods for CPU', async () => {
    await dev.run('autoscale deployment busy --cpu=50% --min=1 --max=3');
    await eventually(async () => expect((await dev.get('deployment busy')).status.readyReplicas).toBe(3), 150);
  });
}
