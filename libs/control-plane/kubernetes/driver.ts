import type { LogQuery } from '#libs/contract/logs';
import { systemNamespace } from '#libs/domain/names';
import { tolerate } from '#libs/kube/kube-error';
import type { Service } from '#libs/kube/objects';
import { CLAIMS, pathOf, PODS, STATEFUL_SETS, type Resource } from '#libs/kube/resources';
import { byNamespace } from '#libs/kube/store';
import { LONGEST_TAIL_BYTES } from '#libs/runtime/log-file';
import { until } from '#libs/runtime/until';
import { POD_PORTS, SERVES_LABELS, SYSTEM_PORTS, type SystemService } from '#libs/translate/service';
import { stillServes, type ClusterSpec, type ControlPlane, type Driver } from '../driver.ts';
import type { SystemObjects } from '../system-objects.ts';
import { PodPlane } from './pod-plane.ts';
import type { KubernetesSettings } from './settings.ts';

/** Runs each control plane as pods in its system namespace. */
export class KubernetesDriver implements Driver {
  readonly startsAtOnce = 32;
  private readonly planes = new Map<string, PodPlane>();

  constructor(
    private readonly system: SystemObjects,
    private readonly settings: KubernetesSettings,
  ) {}

  routing(service: SystemService, highAvailability: boolean): Service['spec'] {
    return {
      selector: SERVES_LABELS,
      ports: SYSTEM_PORTS[service].map((port) => ({ ...port, targetPort: POD_PORTS[service] })),
      // With one pod there is no better one to wait for, and its DNS must not stop with its API server.
      publishNotReadyAddresses: !highAvailability || undefined,
    };
  }

  async run(spec: ClusterSpec): Promise<ControlPlane> {
    let plane = this.planes.get(spec.id);
    if (!plane || !stillServes(plane.spec, plane, spec)) {
      await this.forget(spec.id);
      this.planes.set(spec.id, (plane = await PodPlane.describe(spec, this.system, this.settings)));
    }
    await plane.apply();
    return plane;
  }

  /** Only a node can tell whether an image can be pulled. */
  async prepare(): Promise<void> {}

  isRunning(id: string): boolean {
    return this.planes.has(id);
  }

  async logs(id: string, { program, replica, lines }: LogQuery): Promise<string | undefined> {
    const pod = (await this.system.store(PODS))
      .by(byNamespace, systemNamespace(id))
      .find(
        ({ metadata, spec }) =>
          metadata.name.endsWith(`-${replica}`) && spec.containers.some(({ name }) => name === program),
      );
    const query = { container: program, tailLines: lines, limitBytes: LONGEST_TAIL_BYTES };
    return pod && this.system.client.text(`${pathOf(PODS, pod.metadata)}/log`, { query }).catch(tolerate(400, 404));
  }

  async stop(id: string): Promise<void> {
    await this.forget(id);
    await this.deleteAll(STATEFUL_SETS, id);
  }

  async destroy(id: string): Promise<void> {
    await this.stop(id);
    await until('the volumes to go', async () => (await this.deleteAll(CLAIMS, id)) === 0, { intervalMs: 300 });
  }

  async forget(id: string): Promise<void> {
    await this.planes.get(id)?.close();
    this.planes.delete(id);
  }

  async close(): Promise<void> {
    await Promise.all(this.planes.keys().map((id) => this.forget(id)));
  }

  /** Resolves to how many there were. */
  private async deleteAll(resource: Resource, id: string): Promise<number> {
    const { client, selector: labelSelector } = this.system;
    const all = await client.list(resource, { namespace: systemNamespace(id), labelSelector });
    for (const { metadata } of all) if (!metadata.deletionTimestamp) await client.delete(resource, metadata);
    return all.length;
  }
}
