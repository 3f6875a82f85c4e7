import { parseQuantity } from '#libs/contract/kube-quantity';
import { digest, systemNamespace } from '#libs/domain/names';
import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { Claim, DisruptionBudget, Labels, PodSpec, Secret, StatefulSet } from '#libs/kube/objects';
import { SERVES_LABELS } from '#libs/translate/service';
import type { ClusterSpec } from '../driver.ts';
import type { Program } from '../program.ts';
import { containerOf, DATA_VOLUME } from './containers.ts';
import type { Group } from './layout.ts';
import type { KubernetesSettings } from './settings.ts';

export const GROUP_LABEL = `${OUR_DOMAIN}/group`;
const NOBODY = 65_534;
// The database, its copy while it is defragmented, and the log.
const volumeSizeFor = (quota: number): string => `${Math.ceil((2 * quota) / 2 ** 30) + 1}Gi`;

/** A volume keeps its size when the operator raises the quota. */
export const quotaThatFits = ({ spec }: Claim): number =>
  (parseQuantity(spec.resources?.requests?.storage ?? '0') - 2 ** 30) / 2;

/** One group of a cluster's programs, with all that is needed to describe its pods. */
export interface Workload {
  spec: ClusterSpec;
  group: Group;
  programs: Program[];
  hostAliases: PodSpec['hostAliases'];
  labels: Labels;
}

const refOf = ({ spec, group }: Workload): { name: string; namespace: string } => ({
  name: group.name,
  namespace: systemNamespace(spec.id),
});

const selectorOf = ({ group }: Workload): { matchLabels: Labels } => ({ matchLabels: { [GROUP_LABEL]: group.name } });

export function secretOf(workload: Workload): Secret {
  const files = workload.programs.flatMap((program) => Object.entries(program.files));
  const data = Object.fromEntries(files.map(([name, text]) => [name, Buffer.from(text).toString('base64')]));
  return { metadata: refOf(workload), data };
}

function spreadOf(workload: Workload): PodSpec['topologySpreadConstraints'] {
  const spread = { maxSkew: 1, labelSelector: selectorOf(workload), nodeTaintsPolicy: 'Honor' };
  return [
    { ...spread, topologyKey: 'kubernetes.io/hostname', whenUnsatisfiable: 'DoNotSchedule' },
    { ...spread, topologyKey: 'topology.kubernetes.io/zone', whenUnsatisfiable: 'ScheduleAnyway' },
  ];
}

function podSpecOf(workload: Workload, { pods }: KubernetesSettings): PodSpec {
  const { spec, group, programs, hostAliases } = workload;
  return {
    containers: programs.map((program) => containerOf(program, spec, pods)),
    // Each program sees its own files alone.
    volumes: programs.map(({ name, files }) => ({
      name,
      secret: {
        secretName: group.name,
        defaultMode: 0o440,
        items: Object.keys(files).map((key) => ({ key, path: key })),
      },
    })),
    hostAliases,
    // The node's DNS servers know nothing of the super cluster's Services.
    dnsPolicy: 'Default',
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    // An API server would take a minute to let go of its watches.
    terminationGracePeriodSeconds: group.replicas > 1 ? 8 : 1,
    priorityClassName: pods.priorityClass,
    nodeSelector: pods.nodeSelector,
    tolerations: pods.tolerations,
    topologySpreadConstraints: group.replicas > 1 ? spreadOf(workload) : undefined,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: NOBODY,
      runAsGroup: NOBODY,
      fsGroup: NOBODY,
      // etcd wants its directory closed to the group.
      fsGroupChangePolicy: 'OnRootMismatch',
      seccompProfile: { type: 'RuntimeDefault' },
    },
  };
}

/** A change of `annotations` replaces the pods, one at a time. */
export function statefulSetOf(workload: Workload, settings: KubernetesSettings, annotations: Labels): StatefulSet {
  const { group } = workload;
  const has = (name: string): boolean => workload.programs.some((program) => program.name === name);
  const labels = {
    ...workload.labels,
    ...selectorOf(workload).matchLabels,
    ...(has('kube-apiserver') && SERVES_LABELS),
  };
  const claim = {
    metadata: { name: DATA_VOLUME, labels: workload.labels },
    spec: {
      accessModes: ['ReadWriteOnce'],
      storageClassName: settings.pods.storageClass,
      resources: { requests: { storage: volumeSizeFor(settings.etcdSize) } },
    },
  };
  return {
    metadata: refOf(workload),
    spec: {
      replicas: group.replicas,
      serviceName: group.name,
      selector: selectorOf(workload),
      podManagementPolicy: 'Parallel',
      // A member that has just started may not have caught up.
      minReadySeconds: group.replicas > 1 ? 3 : undefined,
      template: { metadata: { labels, annotations }, spec: podSpecOf(workload, settings) },
      volumeClaimTemplates: has('etcd') ? [claim] : undefined,
    },
  };
}

export function disruptionBudgetOf(workload: Workload): DisruptionBudget {
  return {
    metadata: refOf(workload),
    spec: { maxUnavailable: 1, selector: selectorOf(workload), unhealthyPodEvictionPolicy: 'AlwaysAllow' },
  };
}

/** A digest of all that the pods are made from. Certificates differ each time they are issued, and are left out. */
export function inputsOf(workload: Workload, settings: KubernetesSettings): string {
  const plainFiles = workload.programs.flatMap(({ files }) =>
    Object.entries(files).map(([name, text]) => (/\.(crt|key|kubeconfig)$/.test(name) ? name : text)),
  );
  return digest(JSON.stringify([workload.spec.keys, plainFiles, podSpecOf(workload, settings)]));
}

/** Replacing a member while another is down would lose the quorum. A rollout that is stuck may be mended. */
export const hasNoneToSpare = ({ spec, status }: StatefulSet): boolean =>
  spec.replicas === 3 && status?.readyReplicas === 2 && status.currentRevision === status.updateRevision;
