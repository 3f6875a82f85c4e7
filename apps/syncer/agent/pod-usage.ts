import { parseQuantity } from '#libs/contract/kube-quantity';
import type { KubeClient } from '#libs/kube/client';
import { hasStatus } from '#libs/kube/kube-error';
import { keyOf, type KubeObject, type Pod } from '#libs/kube/objects';
import { NODES, pathOf, resource } from '#libs/kube/resources';

// The kubelet takes a new sample about this often.
export const SAMPLE_SECONDS = 10;

export interface ContainerUsage {
  name: string;
  cpu?: { usageNanoCores?: number };
  memory?: { workingSetBytes?: number };
}

interface Summary {
  pods?: { podRef: { name: string; namespace: string }; containers?: ContainerUsage[] }[];
}

type PodMetrics = KubeObject & { containers: { name: string; usage: { cpu: string; memory: string } }[] };
const POD_METRICS = resource<PodMetrics>('metrics.k8s.io/v1beta1', 'PodMetrics', 'pods');

/** By the key of each pod in the super cluster. */
type Reading = Map<string, ContainerUsage[]>;

/** The CPU and memory that containers use. One reading serves all who ask for a while. */
export class PodUsage {
  private readonly readings = new Map<string, Promise<Reading>>();
  // The right to ask a kubelet is also the right to enter any pod, which the Helm chart does not give.
  private mayAskKubelets = true;

  constructor(private readonly host: KubeClient) {}

  /** Empty if nobody answers. */
  async of({ metadata, spec: { nodeName = '' } }: Pod): Promise<ContainerUsage[]> {
    const { namespace = '' } = metadata;
    const fromKubelet = this.mayAskKubelets && (await this.shared(`node ${nodeName}`, () => this.askKubelet(nodeName)));
    const reading = this.mayAskKubelets
      ? fromKubelet
      : await this.shared(namespace, () => this.askMetricsServer(namespace));
    return (reading && reading.get(keyOf(metadata))) || [];
  }

  private shared(key: string, read: () => Promise<Reading>): Promise<Reading> {
    let reading = this.readings.get(key);
    if (!reading) {
      this.readings.set(key, (reading = read().catch(() => new Map())));
      setTimeout(() => this.readings.delete(key), SAMPLE_SECONDS * 500).unref();
    }
    return reading;
  }

  private async askKubelet(name: string): Promise<Reading> {
    const options = { query: { only_cpu_and_memory: true }, timeoutMs: 5000 };
    try {
      const { pods = [] } = await this.host.json<Summary>(
        'GET',
        `${pathOf(NODES, { name })}/proxy/stats/summary`,
        options,
      );
      return new Map(pods.map(({ podRef, containers = [] }) => [keyOf(podRef), containers]));
    } catch (error) {
      if (hasStatus(error, 403)) this.mayAskKubelets = false;
      throw error;
    }
  }

  private async askMetricsServer(namespace: string): Promise<Reading> {
    const usageOf = ({ name, usage }: PodMetrics['containers'][number]): ContainerUsage => ({
      name,
      cpu: { usageNanoCores: Math.round(parseQuantity(usage.cpu) * 1e9) },
      memory: { workingSetBytes: parseQuantity(usage.memory) },
    });
    const pods = await this.host.list(POD_METRICS, { namespace, signal: AbortSignal.timeout(5000) });
    return new Map(pods.map(({ metadata, containers }) => [keyOf(metadata), containers.map(usageOf)]));
  }
}
