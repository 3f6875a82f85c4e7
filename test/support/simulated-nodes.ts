import { FairQueue } from '#libs/kube/fair-queue';
import { keyOf, timestamp } from '#libs/kube/objects';
import { Reflector } from '#libs/kube/reflector';
import { NODES, PODS } from '#libs/kube/resources';

const SIMULATED = 'vcm.test/simulated';

/** The policy that lets tenants' pods onto them. */
export const ALLOW_SIMULATED = { allowedTaints: [SIMULATED] };

/** The part of a pod's spec that sends it to a simulated node. */
export const ON_SIMULATED = {
  nodeSelector: { [SIMULATED]: 'true' },
  tolerations: [{ key: SIMULATED, operator: 'Exists' }],
};

/** Nodes of the super cluster whose pods turn Ready at once, and run nothing. */
export class SimulatedNodes {
  readonly addresses = new Map();
  started = 0;

  constructor(client) {
    this.client = client;
    this.pods = new Reflector(client, PODS, { fieldSelector: 'spec.nodeName!=' });
    this.lane = new FairQueue({ concurrency: 16, perLane: 16 }).lane({
      reconcile: (key) => this.act(this.pods.get(key)),
      onError: () => undefined,
    });
    this.pods.onChange(({ metadata }) => this.lane.add(keyOf(metadata)));
  }

  /** Resolves to the node's address. */
  async add(name, { labels = {}, taints = [], resources = {} } = {}) {
    const address = `10.98.0.${this.addresses.size + 1}`;
    this.addresses.set(name, address);
    const capacity = { cpu: '10000', memory: '40Ti', 'ephemeral-storage': '100Ti', pods: '10000', ...resources };
    await this.client.create(NODES, {
      metadata: { name, labels: { 'kubernetes.io/hostname': name, [SIMULATED]: 'true', ...labels } },
      spec: { taints: [{ key: SIMULATED, effect: 'NoSchedule' }, ...taints] },
      status: {
        capacity,
        allocatable: capacity,
        addresses: [{ type: 'InternalIP', address }],
        conditions: [{ type: 'Ready', status: 'True', reason: 'Simulated', lastTransitionTime: timestamp() }],
      },
    });
    return address;
  }

  async close() {
    this.pods.stop();
    await Promise.all([this.lane.close(), this.client.close()]);
  }

  async act(pod) {
    const hostIP = this.addresses.get(pod?.spec.nodeName);
    if (!hostIP) return;
    if (pod.metadata.deletionTimestamp) return this.client.delete(PODS, pod.metadata, { gracePeriodSeconds: 0 });
    if (pod.status.phase !== 'Pending') return;
    const now = timestamp();
    const number = ++this.started;
    const types = ['PodScheduled', 'Initialized', 'ContainersReady', 'Ready'];
    const running = { ready: true, started: true, restartCount: 0, state: { running: { startedAt: now } } };
    const status = {
      phase: 'Running',
      startTime: now,
      hostIP,
      podIP: `10.97.${number >> 8}.${number & 255}`,
      conditions: types.map((type) => ({ type, status: 'True', lastTransitionTime: now })),
      containerStatuses: pod.spec.containers.map(({ name, image, resources }) => ({
        name,
        image,
        imageID: image,
        resources,
        ...running,
      })),
    };
    this.pods.remember(await this.client.patch(PODS, pod.metadata, { status }, { subresource: 'status' }));
  }
}
