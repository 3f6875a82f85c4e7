import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { kubernetesServer, KUBERNETES_RELEASES, programPath } from '#setup/programs';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';

const vcm = new Instance({ hasNode: false });
afterAll(() => vcm.dispose());

/** Offers a version whose programs are the real ones, unless a file beside one says that it is broken. */
async function offer(version) {
  const [source, release] = [join(vcm.dir, version), KUBERNETES_RELEASES[version]];
  mkdirSync(source);
  for (const name of ['kube-apiserver', 'kube-controller-manager']) {
    const script = `#!/bin/sh\n[ -e "$0.broken" ] && exit 1\nexec ${programPath(kubernetesServer(release), name)} "$@"\n`;
    writeFileSync(join(source, name), script, { mode: 0o755 });
  }
  await vcm.call('PUT', `/v1/versions/${version}`, { release, source, poolSize: 0 });
  return (name) => join(source, `${name}.broken`);
}

test('a rollback that meets a fault of the machine keeps every write', async () => {
  await vcm.start();
  const [next, old] = [await offer('1.34'), await offer('1.33')];
  const dev = await vcm.createCluster('team', 'dev', { version: '1.33' });
  for (const file of [next('kube-controller-manager'), old('kube-apiserver')]) writeFileSync(file, '');
  await vcm.call('PATCH', dev.path, { version: '1.34' });
  await eventually(async () => expect(await dev.run('get --raw /version')).toContain('v1.34'));
  await dev.run('create configmap acknowledged');

  const { operation } = await eventually(async () => {
    const shown = await vcm.call('GET', dev.path);
    expect(shown.operation.state).toBe('Failed');
    return shown;
  }, 120);
  expect(operation).toMatchObject({ step: 'RollBack', message: expect.stringContaining('The data is untouched') });
  rmSync(old('kube-apiserver'));
  expect(await vcm.call('GET', `${dev.path}?wait=90`)).toMatchObject({ phase: 'Running', version: '1.33' });
  expect(await dev.names('configmaps')).toContain('acknowledged');
});
