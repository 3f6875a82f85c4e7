import { spawn } from 'node:child_process';
import { mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parseAllDocuments, stringify } from 'yaml';
import { COMPOSE, programPath, PROMETHEUS } from '#setup/programs';
import { ROOT } from '#setup/root';
import { CHART } from '../support/chart.ts';
import { attempt, output } from '../support/command.ts';
import { eventually } from '../support/eventually.ts';

const REQUIRED = ['--set=image.repository=example.com/vcm', '--set=gateway.url=https://k8s.example.com'];
const render = (...flags) => attempt(['helm', 'template', 'vcm', CHART, '--kube-version=1.34.0', ...flags]);

test('the chart names a value that is missing or unknown', async () => {
  expect((await render()).stderr).toMatch(/gateway\/url/);
  expect((await render(...REQUIRED, '--set=syncer.replica=3')).stderr).toContain('replica');
});

test("Prometheus accepts the alert rules and the dashboard's queries", async () => {
  const { stdout } = await render(
    ...REQUIRED,
    '--set=monitoring.serviceMonitor=true,monitoring.alertRules=true,monitoring.dashboard=true',
  );
  const objects = parseAllDocuments(stdout).map((document) => document.toJS());
  expect(objects.map((each) => each?.kind)).toContain('ServiceMonitor');
  const { groups } = objects.find((each) => each?.kind === 'PrometheusRule').spec;
  const { panels } = JSON.parse(objects.find((each) => each?.data?.['vcm.json']).data['vcm.json']);
  const rules = panels.map(({ id, targets: [{ expr }] }) => ({ record: `panel_${id}`, expr }));
  using dir = mkdtempDisposableSync(join(tmpdir(), 'vcm-test-'));
  writeFileSync(join(dir.path, 'rules.yaml'), stringify({ groups: [...groups, { name: 'panels', rules }] }));
  writeFileSync(join(dir.path, 'prometheus.yml'), 'rule_files: [rules.yaml]');
  const server = spawn(programPath(PROMETHEUS, 'prometheus'), ['--web.listen-address=127.0.0.1:9999'], {
    cwd: dir.path,
    stdio: 'ignore',
  });
  await eventually(async () => {
    const { data } = await (await fetch('http://127.0.0.1:9999/api/v1/rules')).json();
    expect(data.groups.flatMap((group) => group.rules)).toHaveLength(groups[0].rules.length + rules.length);
  }, 30).finally(() => server.kill('SIGKILL'));
});

test('Compose accepts its file, which opens ports on loopback alone', async () => {
  const compose = [programPath(COMPOSE, 'docker-compose'), 'config', '--format=json'];
  const { services } = JSON.parse(
    await output(compose, { cwd: ROOT, env: { VCM_ADMIN_TOKEN: 'a', VCM_DATABASE_PASSWORD: 'b' } }),
  );
  expect(Object.values(services).flatMap(({ ports = [] }) => ports.map((port) => port.host_ip))).toEqual([
    '127.0.0.1',
    '127.0.0.1',
  ]);
  expect(readFileSync(join(ROOT, services.vcm.build.dockerfile), 'utf8')).toMatch(/^USER 1000/m);
});
