import { execFileSync } from 'node:child_process';
import { describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { DEFAULT_POLICY } from '#libs/domain/policy';
import { virtualNode } from '../node.ts';
import { goQuote } from './downward.ts';
import { repositoryOf } from './images.ts';
import { withDefaultLimits } from './requests.ts';
import { tenantStatus } from './status.ts';
import { translatePod } from './translate.ts';
import { newCopy, podUpdates } from './updates.ts';

const SEEDED = { seed: 1, numRuns: 300 };

const scope = {
  installationId: 'installed',
  clusterId: 'aaaaaaaaaa',
  policy: DEFAULT_POLICY,
  dnsIp: '10.96.0.53',
  helperImage: 'helper',
  offeredPriorityClasses: ['offered'],
  offeredRuntimeClasses: [{ metadata: { name: 'gvisor' }, handler: 'runsc' }],
  runtimeHandler: (name) => ({ sandbox: 'runsc', plain: 'runc', exotic: 'kata' })[name],
  editedNodes: [],
  networkPolicies: [],
  isNameTaken: () => false,
  mustAskRegistry: (repository) => repository === 'registry.test/private',
};

const pod = (spec = {}, metadata = {}) => ({
  metadata: { name: 'web', namespace: 'shop', uid: 'uid-1', ...metadata },
  spec: { containers: [{ name: 'main', image: 'app:1' }], ...spec },
});

const word = fc.stringMatching(/^[a-z]{1,8}$/);
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const fieldPath = fc.constantFrom('metadata.name', 'metadata.labels', "metadata.annotations['a']", 'status.podIP');
const container = fc
  .tuple(
    word,
    some({ env: fc.array(fieldPath.map((path) => ({ name: 'F', valueFrom: { fieldRef: { fieldPath: path } } }))) }),
  )
  .map(([name, rest]) => ({ name, image: 'app', ...rest }));
const anyPod = fc
  .tuple(
    some({
      containers: fc.uniqueArray(container, { minLength: 1, selector: ({ name }) => name }),
      subdomain: word,
      setHostnameAsFQDN: fc.boolean(),
      nodeName: word,
      priorityClassName: word,
      tolerations: fc.array(word.map((key) => ({ key, operator: 'Exists' }))),
      volumes: fc.array(
        fc.oneof(
          word.map((name) => ({ name, secret: { secretName: name } })),
          word.map((name) => ({ name, projected: { sources: [{ serviceAccountToken: { path: 'token' } }] } })),
        ),
      ),
    }),
    some({
      labels: fc.dictionary(word, word, { noNullPrototype: true }),
      annotations: fc.dictionary(word, fc.string(), { noNullPrototype: true }),
    }),
  )
  .map(([spec, metadata]) => pod(spec, metadata));

describe('any pod', () => {
  test('translates the same way twice, is left untouched, and then needs no update', async () => {
    await fc.assert(
      fc.property(anyPod, (source) => {
        const before = JSON.stringify(source);
        const copy = JSON.parse(JSON.stringify(newCopy(translatePod(source, scope))));
        expect(JSON.stringify(source)).toBe(before);
        expect(newCopy(translatePod(source, scope))).toEqual(copy);
        expect(podUpdates(translatePod(source, scope), copy)).toEqual({ replace: false });
      }),
      SEEDED,
    );
  });

  test('keeps fields from a newer Kubernetes, going down and coming up', async () => {
    const future = fc
      .jsonValue()
      .map((value) => JSON.parse(JSON.stringify({ value }).replaceAll('__proto__', 'proto')));
    await fc.assert(
      fc.property(anyPod, future, (source, futureField) => {
        const spec = {
          ...source.spec,
          futureField,
          containers: source.spec.containers.map((each) => ({ ...each, futureField })),
        };
        const copy = translatePod({ ...source, spec }, scope);
        expect(copy.spec).toMatchObject({ futureField, containers: spec.containers.map(() => ({ futureField })) });
        const status = tenantStatus(
          source,
          { ...copy, status: { futureField } },
          { ...scope, hasObservedGeneration: true },
        );
        expect(status.futureField).toEqual(futureField);
      }),
      SEEDED,
    );
  });
});

describe('going down', () => {
  test('a pod cannot claim our labels, nor steer the network by annotation', () => {
    const labels = { 'app.kubernetes.io/name': 'web', 'vcm.io/cluster': 'bbbbbbbbbb' };
    const annotations = { note: 'kept', 'k8s.v1.cni.cncf.io/networks': 'storage', 'vcm.io/uid': 'forged' };
    expect(translatePod(pod({}, { labels, annotations }), scope).metadata).toEqual({
      name: 'web',
      namespace: 'vc-aaaaaaaaaa-shop',
      labels: { 'app.kubernetes.io/name': 'web', 'vcm.io/cluster': 'aaaaaaaaaa', 'vcm.io/installation': 'installed' },
      annotations: { note: 'kept', 'vcm.io/name': 'web', 'vcm.io/namespace': 'shop', 'vcm.io/uid': 'uid-1' },
    });
  });

  test('a preset node is added to each alternative of the node affinity', () => {
    const terms = [
      { matchExpressions: [{ key: 'a', operator: 'Exists' }] },
      { matchExpressions: [{ key: 'b', operator: 'Exists' }] },
    ];
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: terms } } };
    const { spec } = translatePod(pod({ nodeName: 'node1', affinity }), scope);
    expect(spec.nodeName).toBeUndefined();
    expect(spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms).toEqual(
      terms.map((term) => ({ ...term, matchFields: [{ key: 'metadata.name', operator: 'In', values: ['node1'] }] })),
    );
  });

  test('an empty term of a node affinity goes on matching nothing', () => {
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{}] } } };
    const vNode = virtualNode({ metadata: { name: 'node1' } });
    vNode.spec.unschedulable = true;
    expect(translatePod(pod({ affinity }), { ...scope, editedNodes: [vNode] }).spec.affinity).toEqual(affinity);
  });

  test('an empty namespace selector means this cluster’s namespaces', () => {
    const term = { topologyKey: 'zone', labelSelector: {}, namespaceSelector: {}, namespaces: ['db'] };
    const { spec } = translatePod(
      pod({ affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } }),
      scope,
    );
    expect(spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution).toMatchObject([
      { namespaces: ['vc-aaaaaaaaaa-db'], namespaceSelector: { matchLabels: { 'vcm.io/cluster': 'aaaaaaaaaa' } } },
    ]);
  });

  test.each([
    ['offered', 'offered'],
    ['system-node-critical', undefined],
  ])('the priority class %s becomes %s', (priorityClassName, expected) => {
    const { spec } = translatePod(pod({ priorityClassName, priority: 2_000_001_000 }), scope);
    expect([spec.priorityClassName, spec.priority]).toEqual([expected, undefined]);
  });

  test('a RuntimeClass is matched by its handler, and never silently weakened', () => {
    const runtimeOf = (runtimeClassName) => translatePod(pod({ runtimeClassName }), scope).spec.runtimeClassName;
    expect(['gvisor', 'sandbox', 'plain'].map(runtimeOf)).toEqual(['gvisor', 'gvisor', undefined]);
    expect(() => runtimeOf('exotic')).toThrow('It offers: gvisor');
  });

  test.each([
    { nfs: { server: 'nas', path: '/' } },
    { hostPath: { path: '/' } },
    { projected: { sources: [{ podCertificate: {} }] } },
  ])('the volume %j is refused', (volume) =>
    expect(() => translatePod(pod({ volumes: [{ name: 'v', ...volume }] }), scope)).toThrow(
      'The volume "v" may not use',
    ),
  );

  test('the init container writes the tenant’s full name into the hosts file', () => {
    const [, , script, ...args] = translatePod(pod({ subdomain: 'peers' }), scope).spec.initContainers[0].command;
    const input = '# managed\n127.0.0.1\tlocalhost\n10.0.0.5\tweb\n\n10.9.9.9\talias\tother\n';
    const piped = script.replace(' </etc/hosts >/vcm-hosts/hosts', '');
    expect(execFileSync('sh', ['-c', piped, ...args], { input, encoding: 'utf8' })).toBe(
      input.replace('\tweb', '\tweb.peers.shop.svc.cluster.local\tweb'),
    );
  });

  test('values are quoted as the kubelet does', () => {
    expect(goQuote('a "b"\\\n\t\x00\x7f\u00a0é😀')).toBe('"a \\"b\\"\\\\\\n\\t\\x00\\x7f\\u00a0é😀"');
  });
});

describe('an update', () => {
  const admitted = (source) => {
    const copy = newCopy(translatePod(source, scope));
    copy.metadata.labels.injected = 'yes';
    copy.spec.containers = [
      { name: 'main', image: 'mirror/app:1' },
      { name: 'proxy', image: 'proxy' },
    ];
    return { ...copy, spec: { ...copy.spec, nodeName: 'node1' } };
  };

  test('leaves alone what admission changed in the super cluster', () => {
    const copy = admitted(pod({}, { labels: { old: 'x' } }));
    const { main } = podUpdates(translatePod(pod({}, { labels: { fresh: 'y' } }), scope), copy);
    expect(main.metadata.labels).toEqual({
      old: null,
      fresh: 'y',
      'vcm.io/cluster': 'aaaaaaaaaa',
      'vcm.io/installation': 'installed',
    });
    expect(main.spec).toEqual({});
  });

  test('sends a new image and a new size each by its own way', () => {
    const resources = { requests: { cpu: '1', memory: '1Gi' } };
    const { main, resize } = podUpdates(
      translatePod(pod({ containers: [{ name: 'main', image: 'app:2', resources }] }), scope),
      admitted(pod()),
    );
    expect(main.spec).toEqual({ containers: [{ name: 'main', image: 'app:2' }] });
    expect(resize.spec).toEqual({ containers: [{ name: 'main', resources }] });
  });
});

test('a status keeps the tenant’s class and conditions, and hides injected containers', () => {
  const source = {
    ...pod({ readinessGates: [{ conditionType: 'gate' }] }, { generation: 7 }),
    status: {
      qosClass: 'BestEffort',
      conditions: [
        { type: 'gate', status: 'True' },
        { type: 'PodResizePending', status: 'True' },
      ],
    },
  };
  const copy = {
    metadata: { name: 'web', generation: 2 },
    status: {
      qosClass: 'Burstable',
      observedGeneration: 2,
      conditions: [{ type: 'Ready', status: 'True' }],
      containerStatuses: [{ name: 'main' }, { name: 'proxy' }],
    },
  };
  expect(tenantStatus(source, copy, { ...scope, hasObservedGeneration: true })).toEqual({
    qosClass: 'BestEffort',
    observedGeneration: 7,
    conditions: [
      { type: 'Ready', status: 'True' },
      { type: 'gate', status: 'True' },
    ],
    containerStatuses: [{ name: 'main' }],
  });
});

test.each([
  [{}, ['node.kubernetes.io/not-ready', 'nvidia.com/gpu', 'kubernetes.io/arch']],
  [{ allowedTaints: ['team/*'] }, ['team/a', 'node.kubernetes.io/not-ready', 'nvidia.com/gpu', 'kubernetes.io/arch']],
  [{ reservedTaints: ['*'], allowedTaints: ['dedicated'] }, ['dedicated']],
])('under the policy %j, the tolerations that go down are %j', (policy, kept) => {
  const keys = [
    'dedicated',
    'team/a',
    'node.kubernetes.io/not-ready',
    'nvidia.com/gpu',
    'kubernetes.io/arch',
    'vcm.io/dedicated',
  ];
  const source = pod({ tolerations: keys.map((key) => ({ key, operator: 'Exists' })) });
  const { tolerations } = translatePod(source, { ...scope, policy: { ...DEFAULT_POLICY, ...policy } }).spec;
  expect(tolerations.map(({ key }) => key)).toEqual(kept);
});

test('a private image is asked for at its registry, in a container or a volume, however it is named', () => {
  const images = [
    'registry.test/private',
    'registry.test/private:1',
    `registry.test/private@sha256:${'0'.repeat(64)}`,
    'registry.test/public:1',
  ];
  const { spec } = translatePod(
    pod({
      containers: images.map((image, index) => ({ name: `c${index}`, image, imagePullPolicy: 'Never' })),
      volumes: [{ name: 'files', image: { reference: images[1], pullPolicy: 'Never' } }],
    }),
    scope,
  );
  expect(spec.containers.map(({ imagePullPolicy }) => imagePullPolicy)).toEqual([
    'Always',
    'Always',
    'Always',
    'Never',
  ]);
  expect(spec.volumes[0].image.pullPolicy).toBe('Always');
});

test.each([
  ['app', 'docker.io/library/app'],
  ['index.docker.io/app:1', 'docker.io/library/app'],
  ['team/app:1@sha256:00', 'docker.io/team/app'],
  ['localhost/app', 'localhost/app'],
  ['registry.test:5000/a/b:1', 'registry.test:5000/a/b'],
  ['docker-pullable://app@sha256:00', 'docker.io/library/app'],
])('%s is of the repository %s', (image, repository) => expect(repositoryOf(image)).toBe(repository));

test('default limits go where none is stated, and never below a request', () => {
  const policy = { ...DEFAULT_POLICY, defaultLimits: { memory: '1Gi', 'ephemeral-storage': '2Gi' } };
  const containers = [{ requests: { memory: '3Gi' } }, { requests: { memory: '1Mi' }, limits: { memory: '5Gi' } }].map(
    (resources) => ({ resources }),
  );
  expect(withDefaultLimits(pod({ containers }), policy).spec.containers.map(({ resources }) => resources)).toEqual([
    { requests: { memory: '3Gi', 'ephemeral-storage': '0' }, limits: { memory: '3Gi', 'ephemeral-storage': '2Gi' } },
    { requests: { memory: '1Mi', 'ephemeral-storage': '0' }, limits: { memory: '5Gi', 'ephemeral-storage': '2Gi' } },
  ]);
});
