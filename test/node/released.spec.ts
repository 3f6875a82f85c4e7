import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { zstdDecompressSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { ROOT } from '#setup/root';
import { output } from '../support/command.ts';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { Kubectl } from '../support/kubectl.ts';

const RELEASED = join(ROOT, 'test', 'released');
const [TEAM, DEV] = ['/v1/tenants/team', '/v1/tenants/team/clusters/dev'];

test.each(readdirSync(RELEASED).filter((file) => file.endsWith('.tar.zst')))(
  'what %s holds opens whole',
  async (file) => {
    const vcm = new Instance();
    await using cleanUp = new AsyncDisposableStack();
    cleanUp.defer(() => vcm.dispose());
    await output(['tar', '--extract', '--numeric-owner'], {
      cwd: vcm.dir,
      input: zstdDecompressSync(readFileSync(join(RELEASED, file))),
    });
    const { key, snapshot, kubeconfig, address } = JSON.parse(readFileSync(join(vcm.dir, 'facts.json'), 'utf8'));
    const dev = new Kubectl(join(vcm.dir, 'dev.kubeconfig'));
    writeFileSync(dev.kubeconfig, kubeconfig.replace(/:\d+\/clusters/, `:${vcm.gatewayPort}/clusters`));
    await (await vcm.start()).loadToolbox();

    expect(await vcm.call('GET', `${DEV}?wait=90`, undefined, key)).toMatchObject({
      phase: 'Running',
      template: 'small',
      quota: { cpu: 2 },
      deletionProtection: true,
      addOns: [{ name: 'note', state: 'Installed' }],
    });
    expect((await vcm.call('GET', TEAM)).budget.cpu).toBe(4);
    expect((await vcm.call('GET', `${TEAM}/members`)).items).toMatchObject([
      { subject: 'Carol@Example.com', role: 'edit' },
    ]);
    expect((await vcm.call('GET', `${TEAM}/metering?from=2027-01-01`)).items[0].cost).toBeGreaterThan(0);

    const secret = async () => atob((await dev.get('secret password')).data.a);
    const files = () =>
      eventually(() => dev.sh('web', 'cd /data; cat link; stat -c "%u:%g %a" note; stat -c %s large'));
    const FILES = `kept\n7:8 640\n${50 * 2 ** 20}`;
    expect([await secret(), await files()]).toEqual(['now', FILES]);
    await eventually(async () => expect(await dev.sh('web', 'curl -sm 3 http://web.default')).toBe('web'));
    await dev.patch(`pv ${(await dev.get('pvc data')).spec.volumeName}`, {
      spec: { persistentVolumeReclaimPolicy: 'Retain' },
    });

    await vcm.operate('POST', `${DEV}/restore`, { snapshot });
    expect([await secret(), await files(), (await dev.get('service web')).spec.clusterIP]).toEqual([
      'then',
      FILES,
      address,
    ]);
    await eventually(async () => expect((await dev.list('pv'))[0].spec.persistentVolumeReclaimPolicy).toBe('Retain'));
  },
);
