import { systemNamespace } from '#libs/domain/names';
import { CLAIMED_BY, CONTROL_PLANE_LABEL } from '#libs/domain/ownership';
import type { KubeClient } from '#libs/kube/client';
import type { Namespace, Volume } from '#libs/kube/objects';
import { Reflector } from '#libs/kube/reflector';
import { NAMESPACES } from '#libs/kube/resources';
import { holderOf, volumeSize } from '#libs/translate/storage/volume';
import type { Sandbox } from '../sandbox.ts';
import type { DiskSpace } from './disk-space.ts';
import { Disk, removeDisk } from './disk.ts';

export const VOLUMES_DIR = 'volumes';
// How many times its size a volume can be expanded to while the node runs.
const ROOM_TO_GROW = 10;

/** A disk for each volume. A tenant's volumes together get half of the room that the others leave. */
export class VolumeDisks implements Disposable {
  private readonly mounted = new Map<string, { disk: Promise<Disk>; volume: Volume }>();
  private readonly systemNamespaces: Reflector<Namespace>;

  constructor(
    private readonly sandbox: Sandbox,
    readonly space: DiskSpace,
    client: KubeClient,
  ) {
    this.systemNamespaces = new Reflector(client, NAMESPACES, { labelSelector: CONTROL_PLANE_LABEL });
  }

  /** Mounts the volume's disk if need be, and resolves to whether that can have the volume's size. */
  async provide(volume: Volume): Promise<boolean> {
    const { name } = volume.metadata;
    const entry = this.mounted.getOrInsertComputed(name, () => ({ disk: this.mount(volume), volume }));
    entry.volume = volume;
    const disk = await entry.disk.catch((error: unknown) => {
      this.mounted.delete(name);
      throw error;
    });
    disk.bytes = volumeSize(volume);
    await this.space.divide();
    return disk.hasRoomFor(disk.bytes);
  }

  async destroy(name: string): Promise<void> {
    const disk = await this.mounted.get(name)?.disk;
    if (disk) await this.space.remove(disk).then(() => disk.unmount());
    this.mounted.delete(name);
    await removeDisk(this.sandbox, `${VOLUMES_DIR}/${name}`);
  }

  [Symbol.dispose](): void {
    this.systemNamespaces.stop();
  }

  private async mount(volume: Volume): Promise<Disk> {
    const { name } = volume.metadata;
    const bytes = volumeSize(volume);
    const roomBytes = Math.max(bytes, Math.min(bytes * ROOM_TO_GROW, await this.space.totalBytes()));
    const disk = await Disk.mount(this.sandbox, `${VOLUMES_DIR}/${name}`, { bytes, roomBytes }, '777');
    this.space.add(disk, { owner: () => this.ownerOf(this.mounted.get(name)?.volume ?? volume), share: 0.5 });
    return disk;
  }

  private ownerOf(volume: Volume): string {
    const holder = holderOf(volume);
    if (!holder) return volume.spec.claimRef?.namespace ?? '';
    return (
      this.systemNamespaces.get(systemNamespace(holder))?.metadata.annotations?.[CLAIMED_BY]?.split('/')[0] ?? holder
    );
  }
}
