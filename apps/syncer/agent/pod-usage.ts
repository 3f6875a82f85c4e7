import type { KubeClient } from '#libs/kube/client';
import { keyOf } from '#libs/kube/objects';
import { NODES, pathOf } from '#libs/kube/resources';

// The kubelet takes a new sample about this often.
export const SAMPLE_SECONDS = 10;

export interface ContainerUsage {
  name: string;
  cpu?: { time: string; usageNanoCores?: number };
  memory?: { workingSetBytes?: number };
}

interface Summary {
  pods?: { podRef: { name: string; namespace: string }; containers?: ContainerUsage[] }[];
}

/** The CPU and memory that containers use, from their kubelets. Each node is asked once for all tenants. */
export class PodUsage {
  private readonly nodes = new Map<string, Promise<Map<string, ContainerUsage[]>>>();

  constructor(private readonly host: KubeClient) {}

  /** By the key of each pod in the super cluster. Empty for a node that does not answer. */
  on(node: string): Promise<Map<string, ContainerUsage[]>> {
    let usage = this.nodes.get(node);
    if (!usage) {
      usage = this.read(node).catch(() => new Map());
      this.nodes.set(node, usage);
      setTimeout(() => this.nodes.delete(node), SAMPLE_SECONDS * 500).unref();
    }
    return usage;
  }

  private async read(name: string): Promise<Map<string, ContainerUsage[]>> {
    const options = { query: { only_cpu_and_memory: true }, timeoutMs: 5000 };
    const { pods = [] } = await this.host.json<Summary>(
      'GET',
      `${pathOf(NODES, { name })}/proxy/stats/summary`,
      options,
    );
    return new Map(pods.map(({ podRef, containers = [] }) => [keyOf(podRef), containers]));
  }
}
