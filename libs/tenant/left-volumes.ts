import type { ClusterRecord } from '#libs/domain/cluster';
import type { KubeClient } from '#libs/kube/client';
import { tolerate } from '#libs/kube/kube-error';
import type { Volume } from '#libs/kube/objects';
import { Reflector } from '#libs/kube/reflector';
import { VOLUMES } from '#libs/kube/resources';
import {
  byHolder,
  destruction,
  holderOf,
  isToBeRetained,
  LEFT_TO_LABEL,
  leftLabels,
  volumeSize,
} from '#libs/translate/storage/volume';

/** The retained volumes of deleted clusters. They are their tenant's, and any cluster of it can bind them. */
export class LeftVolumes implements Disposable {
  private readonly volumes: Reflector<Volume>;

  constructor(private readonly host: KubeClient) {
    this.volumes = new Reflector(host, VOLUMES, { labelSelector: LEFT_TO_LABEL });
  }

  async leave({ id, tenantId }: ClusterRecord): Promise<void> {
    if (!tenantId) return;
    const retained = (await this.host.list(VOLUMES)).filter(
      (volume) => holderOf(volume) === id && isToBeRetained(volume),
    );
    const patch = { metadata: { labels: leftLabels(id, tenantId) } };
    for (const { metadata } of retained) this.volumes.remember(await this.host.patch(VOLUMES, metadata, patch));
  }

  bytesOf(tenantId: string): number {
    return this.volumes
      .by(byHolder, tenantId)
      .filter(isToBeRetained)
      .reduce((sum, volume) => sum + volumeSize(volume), 0);
  }

  async listNow(tenantId: string): Promise<Volume[]> {
    const labelled = await this.host.list(VOLUMES, { labelSelector: `${LEFT_TO_LABEL}=${tenantId}` });
    return labelled.filter((volume) => holderOf(volume) === tenantId && isToBeRetained(volume));
  }

  async destroy(volume: Volume): Promise<void> {
    await this.host.patch(VOLUMES, volume.metadata, destruction(volume)).catch(tolerate(404));
  }

  [Symbol.dispose](): void {
    this.volumes.stop();
  }
}
