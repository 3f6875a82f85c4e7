import { KubeError } from '#libs/kube/kube-error';
import { keyOf, timestamp, type KubeObject, type Pod } from '#libs/kube/objects';
import { NODES, PODS } from '#libs/kube/resources';
import { originUid } from '#libs/translate/metadata';
import type { Session } from '../engine/session.ts';
import { POD_COPIES, TENANT_PODS } from '../engine/watches.ts';
import { SAMPLE_SECONDS, type PodUsage } from './pod-usage.ts';

const API_VERSION = 'metrics.k8s.io/v1beta1';
const ROUTE = /^\/apis\/metrics\.k8s\.io\/v1beta1(?:(?:\/namespaces\/([^/]+))?\/(pods|nodes)(?:\/([^/]+))?)?\/?$/;

const DISCOVERY = {
  apiVersion: 'v1',
  kind: 'APIResourceList',
  groupVersion: API_VERSION,
  resources: [
    { name: 'nodes', singularName: '', kind: 'NodeMetrics', namespaced: false, verbs: ['get', 'list'] },
    { name: 'pods', singularName: '', kind: 'PodMetrics', namespaced: true, verbs: ['get', 'list'] },
  ],
};

interface Sample {
  name: string;
  nanoCores: number;
  bytes: number;
}

async function samplesOf(session: Session, usage: PodUsage, pod: Pod): Promise<Sample[]> {
  const copy = session.copies(POD_COPIES).of(keyOf(pod.metadata));
  if (!copy?.spec.nodeName || originUid(copy) !== pod.metadata.uid || copy.status?.phase !== 'Running') return [];
  const own = [
    ...pod.spec.containers,
    ...(pod.spec.initContainers ?? []).filter(({ restartPolicy }) => restartPolicy === 'Always'),
  ];
  const measured = await usage.of(copy);
  return measured.flatMap(({ name, cpu, memory }) => {
    const [nanoCores, bytes] = [cpu?.usageNanoCores, memory?.workingSetBytes];
    return nanoCores === undefined || bytes === undefined || !own.some((each) => each.name === name)
      ? []
      : [{ name, nanoCores, bytes }];
  });
}

function total(samples: Sample[]): { cpu: string; memory: string } {
  const sum = (field: 'nanoCores' | 'bytes'): number => samples.reduce((so, sample) => so + sample[field], 0);
  return { cpu: `${sum('nanoCores')}n`, memory: `${Math.round(sum('bytes') / 1024)}Ki` };
}

function header({ metadata: { name, namespace, labels } }: KubeObject): object {
  const now = timestamp();
  return {
    metadata: { name, namespace, labels, creationTimestamp: now },
    timestamp: now,
    window: `${SAMPLE_SECONDS}s`,
  };
}

async function podMetrics(session: Session, usage: PodUsage, pod: Pod): Promise<object[]> {
  const samples = await samplesOf(session, usage, pod);
  const containers = samples.map((sample) => ({ name: sample.name, usage: total([sample]) }));
  return containers.length > 0 ? [{ ...header(pod), containers }] : [];
}

/** A vNode uses what this tenant's pods on it do. */
async function nodeMetrics(session: Session, usage: PodUsage, vNode: KubeObject): Promise<object[]> {
  const pods = session
    .watch(TENANT_PODS)
    .values()
    .filter(({ spec }) => spec.nodeName === vNode.metadata.name);
  const samples = await Promise.all(pods.map((pod) => samplesOf(session, usage, pod)));
  return [{ ...header(vNode), usage: total(samples.flat()) }];
}

/** The resource metrics API of one virtual cluster. Its API server has authorized the call. */
export async function serveMetrics(
  session: Session,
  usage: PodUsage,
  { pathname, searchParams }: URL,
): Promise<object> {
  const route = ROUTE.exec(pathname);
  if (!route) throw new KubeError(404, 'NotFound', 'the server could not find the requested resource');
  const [, namespace, plural, name] = route;
  if (!plural) return DISCOVERY;
  if (searchParams.has('watch')) throw new KubeError(405, 'MethodNotAllowed', 'Metrics cannot be watched');
  // The virtual cluster knows how to read a selector.
  const labelSelector = searchParams.get('labelSelector') ?? undefined;
  const fieldSelector = name ? `metadata.name=${name}` : (searchParams.get('fieldSelector') ?? undefined);
  const options = { namespace, labelSelector, fieldSelector };
  const measuring =
    plural === 'pods'
      ? (await session.tenant.list(PODS, options)).map((pod) => podMetrics(session, usage, pod))
      : (await session.tenant.list(NODES, options)).map((vNode) => nodeMetrics(session, usage, vNode));
  const items = (await Promise.all(measuring)).flat();
  const kind = plural === 'pods' ? 'PodMetrics' : 'NodeMetrics';
  if (!name) return { apiVersion: API_VERSION, kind: `${kind}List`, metadata: {}, items };
  if (!items[0]) throw new KubeError(404, 'NotFound', `${kind.toLowerCase()}.metrics.k8s.io "${name}" not found`);
  return { apiVersion: API_VERSION, kind, ...items[0] };
}
