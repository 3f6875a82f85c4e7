import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { claim, container, deployment, ingress, object, pod, podWithClaim, service } from '../support/manifests.ts';
import { ALLOW_SIMULATED, ON_SIMULATED, SimulatedNodes } from '../support/simulated-nodes.ts';

const OPERATORS = { key: 'example.com/database', effect: 'NoSchedule' };
const CONTROL_PLANE = { key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' };

const vcm = new Instance({ policy: ALLOW_SIMULATED });
let a, b, nodes, neighbour;

beforeAll(async () => {
  await (await vcm.start()).loadToolbox();
  nodes = new SimulatedNodes(await vcm.super.client());
  await nodes.add('master', { taints: [CONTROL_PLANE] });
  await nodes.add('database', { taints: [OPERATORS] });
  [a, b] = [await vcm.createCluster('team-a', 'dev'), await vcm.createCluster('team-b', 'dev')];
  await b.apply(claim('data'), ingress('shop', 'shop.example.com'));
  [neighbour] = await b.start(podWithClaim('keeper', 'data'));
});

afterAll(async () => {
  await nodes.close();
  await vcm.dispose();
});

const copies = (kind) => vcm.super.list(`${kind} -n ${a.superName()}`);
const warningsOf = async (manifest) => {
  const { code, stderr } = await a.attempt('apply -f -', JSON.stringify(manifest));
  expect(code).toBe(0);
  return stderr;
};

const HOST_LEVEL = {
  privileged: { containers: [container({ securityContext: { privileged: true } })] },
  hostNetwork: { hostNetwork: true },
  hostPID: { hostPID: true },
  hostPort: { containers: [container({ ports: [{ containerPort: 80, hostPort: 80 }] })] },
  hostPath: { volumes: [{ name: 'root', hostPath: { path: '/' } }] },
  SYS_ADMIN: { containers: [container({ securityContext: { capabilities: { add: ['SYS_ADMIN'] } } })] },
  nfs: { volumes: [{ name: 'share', nfs: { server: 'nfs.invalid', path: '/' } }] },
  host: { containers: [container({ readinessProbe: { tcpSocket: { host: 'other.invalid', port: 80 } } })] },
};

test.each(Object.keys(HOST_LEVEL))('a pod with %s is refused at apply', async (name) => {
  expect(await a.refusalToApply(pod('bad', HOST_LEVEL[name]))).toContain(name);
});

test('a workload of such pods is warned of at apply', async () => {
  expect(await warningsOf(deployment('bad', 0, HOST_LEVEL.hostPID))).toContain('would violate PodSecurity');
  const { template } = deployment('any', 0, { ...HOST_LEVEL.nfs, restartPolicy: 'Never' }).spec;
  const nightly = object('CronJob', 'bad', { spec: { schedule: '@yearly', jobTemplate: { spec: { template } } } });
  for (const each of [deployment('shared', 0, HOST_LEVEL.nfs), nightly])
    expect(await warningsOf(each)).toContain('may not use nfs');
});

test('with every check inside the cluster turned off, such pods still never go down', async () => {
  const labels = { 'pod-security.kubernetes.io/enforce': 'privileged' };
  expect(await warningsOf(object('Namespace', 'open', { metadata: { labels } }))).toContain('runs no privileged');
  for (const [name, spec] of Object.entries(HOST_LEVEL)) {
    const podName = name.toLowerCase().replace('_', '-');
    // Our webhooks pass over what the cluster's own controllers write.
    const asController = '--as=system:kube-controller-manager --as-group=system:masters';
    await eventually(() => a.run(`create ${asController} -f -`, JSON.stringify(pod(`open/${podName}`, spec))));
    await eventually(async () => expect(await a.events(podName, 'open')).toContain(name));
  }
  expect(await vcm.super.list(`pods -n ${a.superName('open')}`)).toEqual([]);
  expect((await vcm.super.get(`namespace ${a.superName('open')}`)).metadata.labels).toMatchObject({
    'pod-security.kubernetes.io/enforce': 'baseline',
  });
});

test('neither nodeName nor a toleration gives a tainted node, unless the taint is allowed', async () => {
  const { tolerations } = ON_SIMULATED;
  const attempts = {
    named: { nodeName: 'master', tolerations },
    tolerant: { ...ON_SIMULATED, tolerations: [...tolerations, { ...CONTROL_PLANE, operator: 'Exists' }] },
    naming: { ...ON_SIMULATED, tolerations: [...tolerations, { ...OPERATORS, operator: 'Exists' }] },
    wildcard: { ...ON_SIMULATED, tolerations: [...tolerations, { operator: 'Exists' }] },
  };
  for (const [name, spec] of Object.entries(attempts)) {
    expect(await warningsOf(pod(name, spec))).toMatch(/Warning: .*taint/);
    await eventually(async () => expect(await a.events(name)).toContain('untolerated taint'));
  }
  await nodes.add('worker');
  for (const name of ['tolerant', 'naming', 'wildcard']) expect((await a.ready(name)).spec.nodeName).toBe('worker');
  expect((await copies('pods')).map(({ spec }) => spec.nodeName)).not.toContain('master');
});

test('system priority and steering annotations stay behind, and harmless annotations go down', async () => {
  const annotations = { 'k8s.v1.cni.cncf.io/networks': 'storage', 'prometheus.io/scrape': 'true' };
  const warnings = await warningsOf(pod('pushy', { priorityClassName: 'system-node-critical' }, { annotations }));
  expect(warnings).toMatch(/gives no priority[^]*k8s.v1.cni.cncf.io\/networks is not passed on/);
  await a.ready('pushy');
  const { metadata, spec } = await vcm.super.get(`pod pushy -n ${a.superName()}`);
  expect(spec.priority).toBe(0);
  expect(Object.keys(annotations).filter((key) => key in metadata.annotations)).toEqual(['prometheus.io/scrape']);
});

test('a claim gets neither a neighbour’s volume nor a directory of the node', async () => {
  const { volumeName } = (await b.get('pvc data')).spec;
  expect(await a.refusalToApply(claim('stolen', '1Gi', { volumeName }))).toContain('was not made for this claim');
  const spec = { capacity: { storage: '1Gi' }, accessModes: ['ReadWriteOnce'], hostPath: { path: '/' } };
  expect(await warningsOf(object('PersistentVolume', 'root', { spec }))).toContain('provides no storage');
  expect(await a.refusalToApply(claim('root', '1Gi', { volumeName: 'root' }))).toContain('was not made for this claim');
  expect(await vcm.super.names('pv')).toEqual([volumeName]);
});

test('a Service cannot take over an address', async () => {
  expect(await a.refusalToApply(service('grab', { externalIPs: ['203.0.113.9'] }))).toContain(
    'externalIPs is not allowed',
  );
  const { clusterIP } = (await b.get('service kubernetes')).spec;
  expect(await a.refusalToApply(service('grab', { clusterIP }))).toContain('already allocated');
});

test('hand-written endpoints are routed to the tenant’s own pods and public addresses only', async () => {
  const allowed = [(await a.get('pod pushy')).status.podIP, '203.0.113.9'];
  const endpoints = [...allowed, neighbour.status.podIP, neighbour.status.hostIP].map((address) => ({
    addresses: [address],
  }));
  const metadata = { labels: { 'kubernetes.io/service-name': 'manual' } };
  const slice = object('EndpointSlice', 'manual', {
    metadata,
    addressType: 'IPv4',
    ports: [{ port: 8080 }],
    endpoints,
  });
  expect(await warningsOf(slice)).toContain(`Not routed to ${neighbour.status.podIP}, ${neighbour.status.hostIP}`);
  await eventually(async () =>
    expect((await copies('endpointslices'))[0].endpoints.flatMap(({ addresses }) => addresses)).toEqual(allowed),
  );
});

test('an Ingress host belongs to whoever had it first, until they let go', async () => {
  await vcm.super.apply(ingress('operators', '*.ops.example.com'));
  for (const host of ['shop.example.com', '*.example.com', 'git.ops.example.com']) {
    await eventually(async () =>
      expect(await a.refusal('create --dry-run=server -f -', JSON.stringify(ingress('grab', host)))).toContain(
        'in use outside',
      ),
    );
  }
  expect(await a.refusalToApply(ingress('grab'))).toContain('Name a host in every rule');
  await a.apply(ingress('blog', 'blog.example.com'), ingress('blog-too', 'blog.example.com'));
  await b.run('delete ingress shop');
  await eventually(() => a.apply(ingress('shop', 'shop.example.com')));
  await eventually(async () => expect(await copies('ingresses')).toHaveLength(3));
});

test('what would lose its protection on the way down is refused', async () => {
  const annotated = (manifest, key) => ({
    ...manifest,
    metadata: { ...manifest.metadata, annotations: { [key]: 'true' } },
  });
  for (const manifest of [
    annotated(ingress('closed', 'closed.example.com'), 'nginx.ingress.kubernetes.io/auth-type'),
    annotated(service('closed', { type: 'LoadBalancer' }), 'service.beta.kubernetes.io/aws-load-balancer-internal'),
  ]) {
    expect(await a.refusalToApply(manifest)).toContain('would be open to all');
  }
});

test('a default backend catches only its own Ingress’s hosts', async () => {
  const backend = { service: { name: 'fallback', port: { number: 80 } } };
  await a.apply(ingress('catcher', '', { defaultBackend: backend, rules: [{ host: 'mine.example.com' }] }));
  const { spec } = await eventually(() => vcm.super.get(`ingress catcher -n ${a.superName()}`));
  expect(spec).toEqual({
    rules: [
      { host: 'mine.example.com' },
      { host: 'mine.example.com', http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } },
    ],
  });
});

test('of two clusters that ask for a host at once, one gets it', async () => {
  await Promise.allSettled([a, b].map((cluster) => cluster.apply(ingress('race', 'race.example.com'))));
  const held = () => vcm.super.list('ingresses -A --field-selector=metadata.name=race');
  await eventually(async () => expect(await held()).not.toEqual([]));
  expect(await held()).toHaveLength(1);
});

test('Secrets are encrypted in the tenant’s etcd', async () => {
  await a.apply(
    object('Secret', 'hidden', { stringData: { a: 'plain-secret' } }),
    object('ConfigMap', 'shown', { data: { a: 'plain-setting' } }),
  );
  const stored = () => readFileSync(join(vcm.dataDir, 'clusters', a.id, 'etcd', 'member', 'snap', 'db'), 'latin1');
  await eventually(() => expect(stored().includes('plain-setting')).toBe(true));
  expect(stored().includes('plain-secret')).toBe(false);
});
