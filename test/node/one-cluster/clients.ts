import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { writeFiles } from '#libs/runtime/files';
import { output } from '../../support/command.ts';
import { container, deployment, object, pod } from '../../support/manifests.ts';

const PYTHON = `
from kubernetes import client, config, stream, watch
config.load_kube_config()
api = client.CoreV1Api()
print([each.metadata.name for each in api.list_namespaced_pod('default', label_selector='app=python').items])
for event in watch.Watch().stream(api.list_namespaced_pod, 'default', label_selector='app=python', timeout_seconds=30):
    print(event['type'])
    if event['type'] == 'MODIFIED':
        break
    api.patch_namespaced_pod('python', 'default', {'metadata': {'labels': {'seen': 'yes'}}})
print(stream.stream(api.connect_get_namespaced_pod_exec, 'python', 'default', command=['hostname'], stdout=True))
`;

export function testClients(rig) {
  const { vcm } = rig;
  let dev;

  beforeAll(() => void ({ dev } = rig));

  async function writeChart(dir) {
    const hook = (when) =>
      object('Job', when, {
        metadata: { annotations: { 'helm.sh/hook': when } },
        spec: { template: { spec: { restartPolicy: 'Never', containers: [container({ command: ['echo', when] })] } } },
      });
    const env = [{ name: 'GREETING', value: '{{ .Values.greeting }}' }];
    const manifests = [
      deployment('greeter', 1, { containers: [container({ env })] }),
      ...['pre-install', 'post-upgrade', 'post-rollback'].map(hook),
    ];
    await writeFiles(dir, { 'Chart.yaml': 'apiVersion: v2\nname: greeter\nversion: 1.0.0\n' });
    await writeFiles(join(dir, 'templates'), {
      'all.yaml': manifests.map((each) => JSON.stringify(each, null, 1)).join('\n---\n'),
    });
  }

  test('Helm installs, upgrades and rolls back a chart with hooks', async () => {
    const chart = join(vcm.dir, 'chart');
    await writeChart(chart);
    for (const [args, hook, greeting] of [
      ['install app chart --set=greeting=one', 'pre-install', 'one'],
      ['upgrade app chart --set=greeting=two', 'post-upgrade', 'two'],
      ['rollback app 1', 'post-rollback', 'one'],
    ]) {
      await output(['helm', ...args.split(' '), '--wait', '--timeout=60s'], {
        cwd: vcm.dir,
        env: { KUBECONFIG: dev.kubeconfig, HOME: vcm.dir },
      });
      expect(await dev.run(`logs job/${hook}`)).toBe(hook);
      const { metadata } = (await dev.list('pods -l app=greeter')).find((each) => !each.metadata.deletionTimestamp);
      expect(await dev.sh(metadata.name, 'echo $GREETING')).toBe(greeting);
    }
  });

  test('the Python client lists, watches and execs', async () => {
    await dev.start(pod('python'));
    const printed = await output(['/usr/bin/python3', '-c', PYTHON], { env: { KUBECONFIG: dev.kubeconfig } });
    expect(printed.split('\n')).toEqual(["['python']", 'ADDED', 'MODIFIED', 'python']);
  });
}
