import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { closerOf, listen } from '#libs/runtime/listen';
import { output } from '../support/command.ts';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { container, object, pod, service } from '../support/manifests.ts';
import * as outside from '../support/outside-host.ts';
import { startWebhook } from '../support/webhook.ts';

const vcm = new Instance({ flags: [] });
// Stands for any server of this machine that listens on all its addresses, such as a Postgres.
const local = createServer((_request, response) => response.end('local'));
const closeLocal = closerOf(local);
let a, b, stopOutside, at;

const addressOf = async (cluster, what) => {
  const { kind, spec, status } = await cluster.get(what);
  return kind === 'Pod' ? `${status.podIP}:8080` : `${spec.clusterIP}:${spec.ports[0].port}`;
};

beforeAll(async () => {
  stopOutside = await outside.startOutsideHost();
  const localPort = await listen(local, '0.0.0.0', 0);
  writeFileSync(join(vcm.dir, 'policy.yaml'), `reachableCidrs: [${outside.OFFERED_PRIVATE}/32]`);
  vcm.options.flags.push(`--policy=${join(vcm.dir, 'policy.yaml')}`);
  await (await vcm.start()).loadToolbox();
  [a, b] = [await vcm.createCluster('team-a', 'dev'), await vcm.createCluster('team-b', 'dev')];
  await a.apply(
    object('Namespace', 'data', { metadata: { labels: { tier: 'data' } } }),
    service('web', { type: 'NodePort' }),
  );
  await b.apply(service('web', { type: 'NodePort' }));
  const named = { containers: [container({ ports: [{ name: 'http', containerPort: 8080 }] })] };
  await Promise.all([
    a.start(pod('client'), pod('web'), pod('data/db', named)),
    b.start(pod('web')),
    vcm.super.start(pod('edge')),
  ]);

  const node = (await a.get('pod web')).status.hostIP;
  const superApi = new URL((await vcm.super.connection()).server);
  const portsOfB = JSON.parse(readFileSync(join(vcm.dataDir, 'clusters', b.id, 'ports.json'), 'utf8'));
  const nodePort = async (cluster) => `${node}:${(await cluster.get('service web')).spec.ports[0].nodePort}`;
  at = {
    ownPod: await addressOf(a, 'pod web'),
    ownOtherNamespace: await addressOf(a, 'pod db -n data'),
    ownService: await addressOf(a, 'service web'),
    ownNodePort: await nodePort(a),
    ownApi: await addressOf(a, 'service kubernetes'),
    ownDns: await addressOf(a, 'service kube-dns -n kube-system'),
    internet: `${outside.PUBLIC}:8080`,
    offeredPrivate: `${outside.OFFERED_PRIVATE}:8080`,
    neighbourPod: await addressOf(b, 'pod web'),
    neighbourService: await addressOf(b, 'service web'),
    neighbourNodePort: await nodePort(b),
    neighbourApi: await addressOf(b, 'service kubernetes'),
    neighbourDns: await addressOf(b, 'service kube-dns -n kube-system'),
    neighbourApiDirectly: `${superApi.hostname}:${portsOfB.apiPort}`,
    neighbourDnsDirectly: `${superApi.hostname}:${portsOfB.dnsPort}`,
    superApi: await addressOf(vcm.super, 'service kubernetes'),
    superApiDirectly: superApi.host,
    operatorsPod: await addressOf(vcm.super, 'pod edge'),
    kubelet: `${node}:10250`,
    thisMachine: `${superApi.hostname}:${localPort}`,
    thisMachinePublicly: `${outside.OUR_PUBLIC}:${localPort}`,
    privateNetwork: `${outside.PRIVATE}:8080`,
    linkLocal: `${outside.LINK_LOCAL}:8080`,
  };
});

afterAll(async () => {
  await vcm.dispose();
  await Promise.all([closeLocal(), stopOutside()]);
});

const ALLOWED = [
  'ownPod',
  'ownOtherNamespace',
  'ownService',
  'ownNodePort',
  'ownApi',
  'ownDns',
  'internet',
  'offeredPrivate',
];

/** The names of the addresses that take a TCP connection from a pod. */
async function reachedFrom(cluster, name, targets = Object.keys(at)) {
  const probes = targets.map((target) => `(nc -w 2 ${at[target].replace(':', ' ')} -e true && echo ${target}) &`);
  return new Set((await cluster.sh(name, `${probes.join(' ')} wait`)).split('\n').filter(Boolean));
}

const expectReach = (cluster, name, targets) =>
  eventually(async () => expect(await reachedFrom(cluster, name)).toEqual(new Set(targets)), 20);

const policy = (name, spec) => object('NetworkPolicy', name, { spec });
const CLIENT = { matchLabels: { app: 'client' } };

test('every address in these tests answers a pod of the operator’s, such as an ingress controller', () =>
  expectReach(vcm.super, 'edge', Object.keys(at)));

test('a tenant’s pod reaches its own cluster and the internet, and nothing else', () =>
  expectReach(a, 'client', ALLOWED));

test('a node port answers from outside', async () => {
  expect(await output(['curl', '-sm3', at.ownNodePort])).toBe('web');
});

test('network isolation holds from a pod’s first packet, and so does its own network', async () => {
  const script = `curl -sm 0.9 ${at.ownPod}; curl -sm 1 ${at.neighbourPod} || echo isolated`;
  await a.apply(pod('eager', { restartPolicy: 'Never', containers: [container({ command: ['sh', '-c', script] })] }));
  await eventually(async () => expect(await a.run('logs eager')).toBe('web\nisolated'), 20);
});

test('network isolation that is deleted in the super cluster is put back', async () => {
  await vcm.super.run(`delete networkpolicies --all --wait=false -n ${a.superName()}`);
  await eventually(async () => expect(await vcm.super.names(`networkpolicies -n ${a.superName()}`)).toHaveLength(3));
});

describe('a tenant’s own policy', () => {
  test('that allows everything opens nothing more', async () => {
    const everything = [
      {},
      { to: [{ ipBlock: { cidr: '0.0.0.0/0' } }, { ipBlock: { cidr: '10.0.0.0/8' } }, { namespaceSelector: {} }] },
    ];
    await a.apply(policy('client', { podSelector: {}, egress: everything, ingress: [{}] }));
    await b.apply(policy('open', { podSelector: {}, ingress: [{}] }));
    await eventually(() => vcm.super.get(`networkpolicy vcm.client -n ${a.superName()}`));
    await expectReach(a, 'client', ALLOWED);
  });

  test('that allows nothing closes all, for the pods that it selects', async () => {
    await a.apply(policy('client', { podSelector: CLIENT, policyTypes: ['Egress'] }));
    await expectReach(a, 'client', []);
    await expectReach(a, 'web', ALLOWED);
  });

  test('works across namespaces, with named ports and the usual rule for DNS', async () => {
    const dns = {
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'kube-system' } },
      podSelector: { matchLabels: { 'k8s-app': 'kube-dns' } },
    };
    const egress = [
      { to: [dns], ports: [{ protocol: 'UDP', port: 53 }] },
      { to: [{ namespaceSelector: { matchLabels: { tier: 'data' } } }], ports: [{ port: 'http' }] },
    ];
    await a.apply(policy('client', { podSelector: CLIENT, policyTypes: ['Egress'], egress }));
    await expectReach(a, 'client', ['ownOtherNamespace']);
    expect(await a.sh('client', 'nslookup -type=a web.default.svc.cluster.local')).toContain(
      at.ownService.split(':')[0],
    );
  });

  test('can admit the operator’s pods by the name of their namespace', async () => {
    const admitting = (name) =>
      policy('data/db', {
        podSelector: {},
        ingress: [{ from: [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } } }] }],
      });
    for (const [name, reached] of [
      ['kube-system', 0],
      ['default', 1],
    ]) {
      await a.apply(admitting(name));
      await eventually(async () =>
        expect((await reachedFrom(vcm.super, 'edge', ['ownOtherNamespace'])).size).toBe(reached),
      );
    }
  });

  test('for ingress follows the labels of pods, and ends when it is deleted', async () => {
    await a.run('delete networkpolicy client');
    await a.apply(
      policy('data/db', {
        podSelector: {},
        ingress: [{ from: [{ namespaceSelector: {}, podSelector: { matchLabels: { trusted: 'yes' } } }] }],
      }),
    );
    await expectReach(
      a,
      'client',
      ALLOWED.filter((name) => name !== 'ownOtherNamespace'),
    );
    await a.run('label pod client trusted=yes');
    await expectReach(a, 'client', ALLOWED);
    await a.run('delete networkpolicy db -n data');
    await expectReach(a, 'web', ALLOWED);
  });
});

describe('a tenant’s API server', () => {
  async function proxied(target) {
    const [ip, port] = at[target].split(':');
    await a.apply(object('Node', 'made-up'));
    await a.patch(
      'node made-up',
      { status: { addresses: [{ type: 'InternalIP', address: ip }] } },
      '--subresource=status',
    );
    const { stdout, stderr } = await a.attempt(`get --raw /api/v1/nodes/http:made-up:${port}/proxy/`);
    return stdout + stderr;
  }

  test('calls its own pods and public addresses', async () => {
    expect(await a.run('get --raw /api/v1/namespaces/default/services/web:80/proxy/')).toBe('web');
    expect(await proxied('internet')).toBe('outside');
  });

  test.each([
    'neighbourPod',
    'neighbourService',
    'superApiDirectly',
    'thisMachine',
    'thisMachinePublicly',
    'privateNetwork',
  ])('does not call %s', async (target) => expect(await proxied(target)).toContain("Only this cluster's own pods"));

  test('does not call a webhook on this machine', async () => {
    const webhook = await startWebhook('127.0.0.1');
    await a.apply(object('MutatingWebhookConfiguration', 'local', webhook.configurationFor('limitranges')));
    const attempt = () => a.refusal('create --dry-run=server -f -', JSON.stringify(object('LimitRange', 'any')));
    await eventually(async () => expect(await attempt()).toContain("Only this cluster's own pods")).finally(
      webhook.close,
    );
    expect(webhook.seen).toEqual([]);
  });

  test('is served only its own pods by a vNode', async () => {
    const kubelet = (path) => a.attempt(`get --raw /api/v1/nodes/vcm-node/proxy${path}`);
    expect((await kubelet('/containerLogs/default/web/main')).stdout).toBe('serving\n');
    for (const path of [
      `/containerLogs/${b.superName()}/web/main`,
      '/containerLogs/default/edge/main',
      '/pods',
      '/metrics',
      '/logs/',
    ]) {
      expect(await kubelet(path)).toMatchObject({ code: 1, stdout: '' });
    }
  });
});

test('vcm doctor finds that the embedded node enforces policy', async () => {
  expect(await vcm.cli(['doctor'])).toMatchObject({
    code: 0,
    stdout:
      'vcm, its database and the super cluster answer: yes\nvcm and its clusters are well: yes\nEvery control plane has a record: yes\n' +
      'Pod Security is enforced: yes\nNetworkPolicy is enforced: yes\nPods are kept from their node: yes\nThere is a default StorageClass: yes\n',
  });
});
