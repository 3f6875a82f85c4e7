// usage: node setup/run.ts node test/released/store.ts CHECKOUT NAME
// Has the built checkout of a release store one of everything, and packs its data directory as NAME.tar.zst here.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { constants, zstdCompressSync } from 'node:zlib';
import { output } from '../support/command.ts';
import { Instance } from '../support/instance.ts';
import { claim, object, podWithClaim, service } from '../support/manifests.ts';
import { sqlOf } from '../support/sql.ts';

// Logs, programs, and what the node makes anew.
const LEFT_OUT = [
  'logs',
  '*.log',
  'postmaster.opts',
  'helper.tar',
  'containerd*',
  'kubelet',
  'pod-logs',
  'cni',
  'super-access.json',
];

const [checkout, name] = process.argv.slice(2);
const vcm = new Instance({ checkout });
try {
  await (await vcm.start()).loadToolbox();
  await vcm.call('PATCH', '/v1/versions/1.34', { poolSize: 0 });
  await vcm.call('PUT', '/v1/prices', { currency: 'EUR', cpuHours: 1 });
  await vcm.call('PUT', '/v1/add-ons/note/1', { manifests: JSON.stringify(object('ConfigMap', 'add-on')) });
  await vcm.call('PUT', '/v1/templates/small', {
    tenants: ['*'],
    quota: { cpu: 2 },
    addOns: [{ name: 'note', version: '1' }],
  });
  const key = await vcm.createTenant('team', { budget: { cpu: 4 } });
  await vcm.call('POST', '/v1/tenants/team/members', { subject: 'Carol@Example.com', role: 'edit' });
  const dev = await vcm.createCluster('team', 'dev', { template: 'small', deletionProtection: true });
  await dev.apply(claim('data', '1Mi'), service('web'), object('Secret', 'password', { stringData: { a: 'then' } }));
  await dev.start(podWithClaim('web', 'data'));
  // More than the claim asks for, with an owner, a mode and a link.
  await dev.sh(
    'web',
    'cd /data; echo kept >note; chown 7:8 note; chmod 640 note; ln -s note link; head -c 50m /dev/zero >large',
  );
  const snapshot = await vcm.snapshot(dev);
  await dev.patch('secret password', { stringData: { a: 'now' } });
  const sql = await sqlOf(vcm);
  await sql.query(`UPDATE "ApiKey" SET "expiresAt" = NULL; UPDATE "Credential" SET "expiresAt" = '2100-01-01'`);
  await sql.end();
  const facts = {
    key,
    snapshot,
    kubeconfig: readFileSync(dev.kubeconfig, 'utf8'),
    address: (await dev.get('service web')).spec.clusterIP,
  };
  await vcm.stop();

  writeFileSync(join(vcm.dir, 'facts.json'), JSON.stringify(facts));
  const tar = join(vcm.dir, 'data.tar');
  await output(
    [
      'tar',
      '--create',
      '--sparse',
      '--numeric-owner',
      `--file=${tar}`,
      ...LEFT_OUT.map((each) => `--exclude=${each}`),
      'data',
      'facts.json',
    ],
    { cwd: vcm.dir },
  );
  const params = {
    [constants.ZSTD_c_compressionLevel]: 19,
    [constants.ZSTD_c_enableLongDistanceMatching]: 1,
    [constants.ZSTD_c_windowLog]: 27,
  };
  writeFileSync(join(import.meta.dirname, `${name}.tar.zst`), zstdCompressSync(readFileSync(tar), { params }));
} finally {
  await vcm.dispose();
}
