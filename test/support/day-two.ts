import { X509Certificate } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { decodeProtectedHeader } from 'jose';
import { eventually } from './eventually.ts';
import { claim, deployment, object, pod, podWithClaim, service } from './manifests.ts';
import { Witness } from './witness.ts';

const TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount';
const configMap = (name, value) => object('ConfigMap', name, { data: { value } });
const serverVersion = async (cluster) => JSON.parse(await cluster.run('get --raw /version')).gitVersion;
const curl = (cluster, name) =>
  eventually(async () => expect(await cluster.sh('bystander', `curl -sm 3 http://${name}.default`)).toContain(name));

/**
 * The tests that both drivers must pass. `rig` gives `vcm`, `brokenSource` (of programs that do not start) and
 * `destroyEtcd(cluster)`, once the tests begin.
 */
export function testDayTwo(rig) {
  let dev, witness, snapshot, before;

  /** Kills vcm once the operation is at this step. */
  async function killAt(step) {
    for (let tries = 0; (await rig.vcm.call('GET', dev.path)).operation.step !== step; tries++) {
      expect(tries).toBeLessThan(1000);
      await sleep(20);
    }
    await rig.vcm.stop('SIGKILL');
    await rig.vcm.start();
  }

  test('an upgrade that is cut off by kill -9 goes on, and pods, tokens and kubeconfigs with it', async () => {
    const { vcm } = rig;
    await vcm.call('PATCH', '/v1/versions/1.34', { poolSize: 0 });
    dev = await vcm.createCluster('team', 'dev', { version: '1.33' });
    witness = await Witness.open(vcm, dev);
    const token = await dev.sh('bystander', `cat ${TOKEN}/token`);
    await witness.during(async () => {
      expect(await vcm.call('PATCH', dev.path, { version: '1.34' })).toMatchObject({
        phase: 'Updating',
        version: '1.33',
      });
      await killAt('Upgrade');
      expect(await vcm.operate('GET', dev.path)).toMatchObject({ version: '1.34', operation: { type: 'upgrade' } });
    });
    expect(await serverVersion(dev)).toContain('v1.34.3');
    expect(await dev.run(`auth whoami --token ${token}`)).toContain('system:serviceaccount:default:default');
    expect((await vcm.call('GET', `${dev.path}/snapshots`)).items).toMatchObject([
      { reason: 'upgrade', version: '1.33', state: 'Ready' },
    ]);
  }, 300_000);

  test('an upgrade that does not come up is undone, and loses no write', async () => {
    const { vcm, brokenSource: source } = rig;
    await vcm.call('PUT', '/v1/versions/1.35', { release: '1.35.0', source });
    await witness.during(async () => {
      const { code, stderr } = await vcm.cli(['upgrade', 'team/dev', '1.35']);
      expect([code, stderr]).toEqual([1, expect.stringMatching(/upgrade: Upgrade[^]*vcm: 1.35.0 did not come up/)]);
    });
    expect(await vcm.call('GET', dev.path)).toMatchObject({
      version: '1.34',
      phase: 'Running',
      operation: { state: 'Failed' },
    });
    expect(await serverVersion(dev)).toContain('v1.34.3');
  }, 300_000);

  test('a rotation replaces the CA and the signing key, and pods carry on', async () => {
    const read = (file) => dev.sh('bystander', `cat ${TOKEN}/${file}`);
    const [oldCa, oldToken] = [await read('ca.crt'), await read('token')];
    const legacy = object('Secret', 'legacy', {
      type: 'kubernetes.io/service-account-token',
      metadata: { annotations: { 'kubernetes.io/service-account.name': 'default' } },
    });
    await dev.apply(legacy);
    await dev.sh('bystander', `cp ${TOKEN}/ca.crt /tmp/old-ca.crt`);
    await witness.during(async () => {
      await rig.vcm.operate('POST', `${dev.path}/rotate`, { overlap: 15 });
      await eventually(async () => expect(await dev.refusal(`auth whoami --token ${oldToken}`)).toContain('logged in'));
    });
    await eventually(async () => {
      expect(decodeProtectedHeader(await read('token')).kid).not.toBe(decodeProtectedHeader(oldToken).kid);
      expect(await read('ca.crt')).not.toContain(oldCa);
      expect(new X509Certificate(await read('ca.crt')).ca).toBe(true);
      const call = `curl -sS -H "Authorization: Bearer $(cat ${TOKEN}/token)" https://kubernetes.default/api`;
      for (const ca of ['/tmp/old-ca.crt', `${TOKEN}/ca.crt`])
        expect(await dev.sh('bystander', `${call} --cacert ${ca}`)).toContain('APIVersions');
    });
    await dev.run(`auth whoami --token ${atob((await dev.get('secret legacy')).data.token)}`);
  }, 300_000);

  test('a restore that is cut off by kill -9 brings objects back, and deletes no volume', async () => {
    const { vcm } = rig;
    await dev.run('delete services -l !component --field-selector metadata.name!=bystander');
    await dev.apply(
      configMap('note', 'then'),
      claim('old'),
      service('gone', { type: 'NodePort' }),
      deployment('web'),
      service('web'),
    );
    await dev.run('create secret generic password --from-literal=a=hush');
    await dev.start(podWithClaim('keeper', 'old'), pod('gone'));
    await dev.sh('keeper', 'echo old >/data/file');
    before = (await dev.get('service gone')).spec;
    snapshot = await vcm.snapshot(dev);

    await dev.apply(configMap('note', 'now'), configMap('later', ''), object('Namespace', 'later'), claim('later/new'));
    await dev.run('delete service/gone pod/gone secret/password');
    await dev.start(podWithClaim('later/writer', 'new'));
    await dev.sh('writer', 'echo new >/data/file', 'later');
    await vcm.call('POST', `${dev.path}/restore`, { snapshot });
    await killAt('Load');
    const { operation } = await vcm.operate('GET', dev.path);

    expect((await dev.get('configmap note')).data.value).toBe('then');
    expect(await dev.names('configmaps')).not.toContain('later');
    expect((await dev.get('service gone')).spec).toEqual(before);
    await curl(dev, 'gone');
    expect(await witness.containerNow()).toEqual(witness.container);
    await dev.start(podWithClaim('later/reader', 'new'));
    expect([await dev.sh('keeper', 'cat /data/file'), await dev.sh('reader', 'cat /data/file', 'later')]).toEqual([
      'old',
      'new',
    ]);
    expect(await vcm.call('GET', `/v1/tenants/team/snapshots/${operation.safetySnapshot}`)).toMatchObject({
      reason: 'restore',
      state: 'Ready',
    });
  }, 300_000);

  test('a new cluster from a snapshot has its own addresses, keys and volumes', async () => {
    const { vcm } = rig;
    const clone = await vcm.createCluster('team', 'clone', { fromSnapshot: snapshot });
    const addresses = async (cluster) =>
      (await cluster.list('services -A')).flatMap(({ spec }) => spec.clusterIP ?? []);
    const theirs = await addresses(dev);
    expect((await addresses(clone)).map((address) => theirs.includes(address))).toEqual(theirs.map(() => false));
    expect(atob((await clone.get('secret password')).data.a)).toBe('hush');
    await curl(clone, 'web');
    await clone.ready('keeper');
    expect(
      await clone.sh(
        'keeper',
        `ls /data; cd ${TOKEN}; curl -fsS --cacert ca.crt -H "Authorization: Bearer $(cat token)" https://kubernetes.default/api`,
      ),
    ).not.toContain('file');
    const token = atob((await clone.get('secret legacy')).data.token);
    await clone.run(`auth whoami --token ${token}`);
    await dev.refusal(`auth whoami --token ${token}`);
    await vcm.call('DELETE', clone.path);
  }, 300_000);

  test("a restore after etcd's volume was destroyed", async () => {
    const { vcm } = rig;
    await witness.close();
    await rig.destroyEtcd(dev);
    await eventually(
      async () => expect((await vcm.call('GET', dev.path)).conditions[1].message).toContain('left untouched'),
      90,
    );
    expect(await vcm.cli(['restore', 'team/dev', `team/${snapshot}`])).toMatchObject({ code: 0 });
    await dev.ready('keeper');
    expect(await eventually(() => dev.sh('keeper', 'cat /data/file'))).toBe('old');
    await curl(dev, 'web');
    expect(await dev.names('pvc -n later')).toEqual(['new']);
  }, 300_000);
}
