import { beforeAll, expect, test } from '@jest/globals';
import { eventually } from '../../support/eventually.ts';
import { container, object, pod } from '../../support/manifests.ts';
import { departureOf, operationsOf } from '../../support/openapi.ts';

/** It leaves the role view without rights, and the list of events full. */
export function testWorkloads(rig) {
  const { vcm } = rig;
  let dev, viewKey, operations;

  beforeAll(async () => {
    ({ dev } = rig);
    viewKey = await vcm.createKey('team', 'view');
    operations = operationsOf(await vcm.call('GET', '/openapi.json'));
  });

  /** Reads as the role view, and holds the reply to the OpenAPI document. */
  async function read(what, { path } = dev) {
    const body = await vcm.call('GET', `${path}/${what}`, undefined, viewKey);
    const operation = operations.find((each) => each.path.endsWith(`{cluster}/${what}`));
    expect(
      departureOf(operation, { status: 200, type: 'application/json', text: JSON.stringify(body) }),
    ).toBeUndefined();
    return body;
  }

  const ending = (name, script) =>
    pod(name, { restartPolicy: 'Never', containers: [container({ command: ['sh', '-c', script] })] });

  test('pods have the status that kubectl shows, and the newest comes first', async () => {
    await dev.start(pod('web'));
    const initContainers = [container({ name: 'first', command: ['false'] })];
    await dev.apply(
      ending('kube-public/done', 'true'),
      ending('failed', 'exit 3'),
      pod('stuck', { restartPolicy: 'Never', initContainers }),
    );
    const expected = { web: 'Running', done: 'Completed', failed: 'Error', stuck: 'Init:Error' };
    const { items } = await eventually(async () => {
      const list = await read('pods');
      expect(Object.fromEntries(list.items.map(({ name, status }) => [name, status]))).toEqual(expected);
      return list;
    });
    const rows = (await dev.run('get pods --all-namespaces --no-headers')).split('\n').map((row) => row.split(/ +/));
    expect(
      new Set(
        items.map(
          (each) => `${each.namespace} ${each.name} ${each.ready}/${each.containers} ${each.status} ${each.restarts}`,
        ),
      ),
    ).toEqual(new Set(rows.map((row) => row.slice(0, 5).join(' '))));
    const times = items.map(({ createdAt }) => createdAt);
    expect(times).toEqual(times.toSorted((one, other) => other.localeCompare(one)));
  });

  test('events name the tenant’s own objects, and nothing of the super cluster', () =>
    eventually(async () => {
      const { items } = await read('events');
      expect(items).toContainEqual(
        expect.objectContaining({ namespace: 'default', object: 'Pod/web', reason: 'Started' }),
      );
      expect(JSON.stringify(items)).not.toContain(dev.superName());
    }));

  test('a long list is cut to its newest, and a long message is cut short', async () => {
    const event = (index) =>
      object('Event', `default/made-${index}`, {
        involvedObject: { kind: 'Pod', namespace: 'default', name: `made-${index}` },
        message: index === 1000 ? 'x'.repeat(50_000) : 'short',
        lastTimestamp: new Date(Date.UTC(2100, 0, 1, 0, index)).toISOString(),
      });
    const client = await dev.client();
    for (const batch of Map.groupBy(Array(1001).keys(), (index) => Math.floor(index / 25)).values())
      await Promise.all(
        batch.map((index) => client.json('POST', '/api/v1/namespaces/default/events', { body: event(index) })),
      );
    await client.close();
    const { items, truncated } = await read('events');
    expect([items.length, truncated]).toEqual([1000, true]);
    expect(items[0]).toMatchObject({ object: 'Pod/made-1000', message: `${'x'.repeat(1024)}…`, count: 1 });
  });

  test('what the cluster’s RBAC keeps from the role view is not shown', async () => {
    await dev.patch('clusterrole view', { aggregationRule: null, rules: [] });
    const viewer = await vcm.kubectlFor(dev.path, {}, viewKey);
    await eventually(async () => expect(await viewer.refusal('get pods')).toContain('forbidden'));
    for (const what of ['pods', 'events'])
      expect((await vcm.request('GET', `${dev.path}/${what}`, undefined, viewKey)).status).toBe(403);
  });

  test('looking neither keeps a cluster awake nor wakes it', async () => {
    const idle = await vcm.createCluster('team', 'idle', { sleepPolicy: { afterIdle: 5 } });
    const phaseAfterLooking = async () => {
      await Promise.all([read('pods', idle), read('events', idle)]);
      return (await vcm.call('GET', idle.path)).phase;
    };
    await eventually(async () => expect(await phaseAfterLooking()).toBe('Sleeping'));
    expect([await read('pods', idle), await read('events', idle)]).toEqual([{ items: [] }, { items: [] }]);
    expect(await phaseAfterLooking()).toBe('Sleeping');
  });
}
