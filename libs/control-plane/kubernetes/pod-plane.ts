import { contains } from '#libs/domain/compare';
import { systemNamespace } from '#libs/domain/names';
import { OUR_DOMAIN } from '#libs/domain/ownership';
import { KubeClient } from '#libs/kube/client';
import { tolerate } from '#libs/kube/kube-error';
import type { Labels, Pod, StatefulSet } from '#libs/kube/objects';
import {
  CLAIMS,
  DISRUPTION_BUDGETS,
  NETWORK_POLICIES,
  PODS,
  SECRETS,
  SERVICES,
  STATEFUL_SETS,
} from '#libs/kube/resources';
import { byNamespace } from '#libs/kube/store';
import { expiryOf, isDueForRenewal, issueCertificate } from '#libs/pki/certificates';
import { until } from '#libs/runtime/until';
import { conditionOf } from '#libs/translate/pod/lifecycle';
import { POD_PORTS, SERVES_LABELS } from '#libs/translate/service';
import { adminConnection, AGENT_NAME } from '../access.ts';
import { NotReady, type ClusterSpec, type ControlPlane } from '../driver.ts';
import { EtcdClient } from '../etcd/client.ts';
import { answersPing, requireApiReady } from '../health.ts';
import { hostAndPort, type EtcdRing, type Program } from '../program.ts';
import { ETCD_PORTS, memberHost } from '../programs/etcd.ts';
import type { SystemObjects } from '../system-objects.ts';
import { describeVirtualCluster } from '../virtual-cluster.ts';
import { forPod } from './containers.ts';
import { isUp, whyDown, whyMissing } from './diagnosis.ts';
import { etcdMembersOf, layoutOf, podNamesOf, type Group } from './layout.ts';
import { networkPolicyOf, memberService } from './network.ts';
import type { KubernetesSettings } from './settings.ts';
import {
  disruptionBudgetOf,
  hasNoneToSpare,
  inputsOf,
  quotaThatFits,
  secretOf,
  statefulSetOf,
  type Workload,
} from './workload.ts';

// On a group's pods: what their files were made from, and when the certificates among them end.
const INPUTS = `${OUR_DOMAIN}/inputs`;
const CERTIFIED_UNTIL = `${OUR_DOMAIN}/certified-until`;
// A call that is made before the Service is routed gets no answer at all.
const PING_MS = 500;

const stampOf = (set: StatefulSet | undefined): Labels => set?.spec.template.metadata?.annotations ?? {};

async function programsOf(
  spec: ClusterSpec,
  etcdRing: EtcdRing,
  etcdSize: number,
  settings: KubernetesSettings,
): Promise<Program[]> {
  const { agent, dnsUpstreams } = settings;
  const programs = await describeVirtualCluster({
    ...spec,
    etcdRing,
    etcdSize,
    host: '127.0.0.1',
    listensEverywhere: true,
    apiPort: POD_PORTS.api,
    dnsPort: POD_PORTS.dns,
    dnsUpstreams: dnsUpstreams ?? ['/etc/resolv.conf'],
    agent: { url: `https://${AGENT_NAME}:${agent.port}`, authority: agent.authority },
  });
  const identity = await issueCertificate(spec.keys.ca, {
    commonName: 'kube-controller-manager',
    hosts: ['localhost'],
  });
  return programs.map((program) => forPod(program, spec.highAvailability, identity));
}

/** A control plane as pods of the super cluster. */
export class PodPlane implements ControlPlane {
  certifiedUntil: Date;
  private readonly namespace: string;
  private readonly layout: Group[];
  private memberIps: string[] = [];

  private constructor(
    readonly spec: ClusterSpec,
    readonly endpoint: string,
    readonly etcdSize: number,
    private readonly ring: EtcdRing,
    private readonly programs: Program[],
    private readonly client: KubeClient,
    private readonly system: SystemObjects,
    private readonly settings: KubernetesSettings,
  ) {
    this.namespace = systemNamespace(spec.id);
    this.layout = layoutOf(spec);
    this.certifiedUntil = expiryOf(programs[0]?.files['etcd.crt'] ?? '');
  }

  static async describe(spec: ClusterSpec, system: SystemObjects, settings: KubernetesSettings): Promise<PodPlane> {
    if (!spec.keys.etcdCa) throw new Error('The cluster was made for the process driver');
    const ring = { members: etcdMembersOf(layoutOf(spec)), authority: spec.keys.etcdCa };
    const endpoint = `https://${hostAndPort(spec.apiIp, 443)}`;
    const client = new KubeClient(await adminConnection(endpoint, spec.keys, 'vcm:manager'));
    const claims = await system.client.list(CLAIMS, {
      namespace: systemNamespace(spec.id),
      labelSelector: system.selector,
    });
    const etcdSize = Math.min(settings.etcdSize, ...claims.map(quotaThatFits));
    return new PodPlane(
      spec,
      endpoint,
      etcdSize,
      ring,
      await programsOf(spec, ring, etcdSize, settings),
      client,
      system,
      settings,
    );
  }

  /** Writes whatever is missing or has been changed. The NetworkPolicy goes before the pods. */
  async apply(): Promise<void> {
    const { spec, system, settings, ring } = this;
    this.memberIps = await Promise.all(ring.members.map((member) => this.addressOf(member)));
    const owner = { installationId: system.installationId, clusterId: spec.id };
    await system.ensure(NETWORK_POLICIES, networkPolicyOf(owner, this.memberIps, settings));
    const expiries = await Promise.all(this.layout.map((group) => this.applyGroup(this.workloadOf(group))));
    this.certifiedUntil = new Date(Math.min(...expiries));
  }

  async isServing(): Promise<boolean> {
    const pods = await this.podsOf(this.layout.at(-1));
    return pods.some(([, pod]) => pod?.spec.nodeName) && answersPing(this.client, PING_MS);
  }

  async requireReady(): Promise<Error | undefined> {
    const groups = await Promise.all(this.layout.map((group) => this.examine(group)));
    const fault = groups.find(({ isEnough }) => !isEnough)?.fault;
    if (this.spec.storageOnly) return this.requireStorageAlone(fault);
    if (!fault) {
      // For a moment, the Service may still send a call to the API server that is gone.
      const check = (): Promise<true> => requireApiReady(this.client, false).then(() => true);
      await (this.spec.highAvailability
        ? until('an API server', check, { timeoutMs: 8000, intervalMs: 100 })
        : check());
      return groups.find((group) => group.fault)?.fault;
    }
    if (fault instanceof NotReady && fault.reason !== 'Crashing') throw fault;
    if (!(await this.isServing())) throw fault;
    await requireApiReady(this.client, false).catch(() => Promise.reject(fault));
    throw new NotReady('Degraded', fault.message);
  }

  connectToEtcd(): Promise<EtcdClient[]> {
    return Promise.all(
      this.memberIps.map((ip) => EtcdClient.overTls(hostAndPort(ip, ETCD_PORTS.client), this.ring.authority)),
    );
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private async requireStorageAlone(fault: Error | undefined): Promise<undefined> {
    if (fault) throw fault;
    const pods = (await this.system.store(PODS)).by(byNamespace, this.namespace);
    if (pods.some(({ metadata }) => contains(metadata.labels, SERVES_LABELS)))
      throw new Error('An API server is still stopping');
  }

  /** A Service that was deleted asks for the address that the pods know. */
  private async addressOf(member: string): Promise<string> {
    const { system, spec, namespace } = this;
    const existing = await system.get(SERVICES, { namespace, name: member });
    const { hostAliases = [] } =
      (await system.get(STATEFUL_SETS, { namespace, name: 'etcd' }))?.spec.template.spec ?? {};
    const known = !existing && hostAliases.find(({ hostnames }) => hostnames?.includes(memberHost(member)))?.ip;
    const wanted = memberService(spec.id, member);
    const asBefore = {
      metadata: { ...wanted.metadata, labels: system.labels },
      spec: { ...wanted.spec, clusterIP: known || '' },
    };
    if (known) await system.client.create(SERVICES, asBefore).catch(tolerate(409, 422));
    return (await system.ensure(SERVICES, wanted)).spec.clusterIP ?? '';
  }

  private workloadOf(group: Group): Workload {
    const { spec, ring, settings, memberIps } = this;
    const members = ring.members.map((member, index) => ({
      ip: spec.highAvailability ? (memberIps[index] ?? '') : '127.0.0.1',
      hostnames: [memberHost(member)],
    }));
    return {
      spec,
      group,
      programs: this.programs.filter(({ name }) => group.programs.some((each) => each === name)),
      hostAliases: [...members, { ip: settings.agent.address, hostnames: [AGENT_NAME] }],
      labels: this.system.labels,
    };
  }

  /** Resolves to when the group's certificates end. */
  private async applyGroup(workload: Workload): Promise<number> {
    const { system, settings } = this;
    const secret = secretOf(workload);
    const current = await system.get(STATEFUL_SETS, secret.metadata);
    let stamp = stampOf(current);
    const inputs = inputsOf(workload, settings);
    if (current && hasNoneToSpare(current)) return Date.parse(stamp[CERTIFIED_UNTIL] ?? '');
    if (stamp[INPUTS] !== inputs || isDueForRenewal(new Date(stamp[CERTIFIED_UNTIL] ?? 0), this.spec.keys.ca)) {
      await system.client.apply(SECRETS, secret);
      stamp = {
        [INPUTS]: inputs,
        [CERTIFIED_UNTIL]: expiryOf(this.programs[0]?.files['etcd.crt'] ?? '').toISOString(),
      };
    }
    const wanted = statefulSetOf(workload, settings, stamp);
    // These cannot be changed, so a new class or size is for new clusters.
    if (current) wanted.spec.volumeClaimTemplates = current.spec.volumeClaimTemplates;
    await system.ensure(STATEFUL_SETS, wanted);
    if (workload.group.replicas > 1) await system.ensure(DISRUPTION_BUDGETS, disruptionBudgetOf(workload));
    return Date.parse(stamp[CERTIFIED_UNTIL] ?? '');
  }

  private podsOf(group: Group | undefined): Promise<[string, Pod | undefined][]> {
    const names = group ? podNamesOf(group) : [];
    return Promise.all(
      names.map(async (name) => [name, await this.system.get(PODS, { namespace: this.namespace, name })]),
    );
  }

  /** etcd needs most of its members, and the other programs one pod. */
  private async examine(group: Group): Promise<{ isEnough: boolean; fault?: Error }> {
    const { client: host } = this.system;
    const ref = { namespace: this.namespace, name: group.name };
    const set = await this.system.get(STATEFUL_SETS, ref);
    const counts = (pod: Pod | undefined): boolean =>
      pod !== undefined &&
      isUp(pod) &&
      pod.metadata.ownerReferences?.[0]?.uid === set?.metadata.uid &&
      // The pods of a node that has gone silent still show as running.
      (group.replicas === 1 || conditionOf(pod, 'Ready')?.status === 'True');
    const pods = await this.podsOf(group);
    const down = pods.filter(([, pod]) => !counts(pod));
    const [name, pod] = down[0] ?? [];
    const [outdated] = pods.find(([, each]) => !contains(each?.metadata.annotations, stampOf(set))) ?? [];
    if (!name && outdated)
      return { isEnough: group.replicas > 1, fault: new Error(`The pod ${outdated} is to be replaced`) };
    if (!name) return { isEnough: true };
    const fault = await (pod ? whyDown(host, pod) : whyMissing(host, ref, name));
    // Secrets are not watched, so that the manager needs no right to read them.
    if (/secret .* not found/.test(fault.message))
      await host.create(SECRETS, secretOf(this.workloadOf(group))).catch(tolerate(409));
    return { isEnough: down.length < Math.min(2, group.replicas), fault };
  }
}
