import type { ClusterDirectory } from '#libs/db/cluster-directory';
import type { Database } from '#libs/db/database';
import { Mirror } from '#libs/db/postgres/mirror';
import type { PrivateImageRecord } from '#libs/db/repositories/private-images';
import { FairQueue, type Lane } from '#libs/kube/fair-queue';
import { keyOf, type Pod } from '#libs/kube/objects';
import type { Reflector } from '#libs/kube/reflector';
import { NODES, PODS } from '#libs/kube/resources';
import type { Indexer } from '#libs/kube/store';
import { describeError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { clusterOf } from '#libs/translate/metadata';
import { imagesOf, repositoryOf } from '#libs/translate/pod/images';
import { hasEnded } from '#libs/translate/pod/lifecycle';
import type { SuperCluster } from '../../engine/super-cluster.ts';
import { POD_COPIES } from '../../engine/watches.ts';

// A runtime also finds an image by the first digits of its id, as in "sha256:4f".
const BY_ID = repositoryOf('sha256:0');
const LOADED_FOR_MS = 60_000;

const byRepository: Indexer<Pod> = (copy) => imagesOf(copy).map(({ repository }) => repository);

export async function openPrivateRepositories({
  changes,
  privateImages,
}: Database): Promise<Mirror<PrivateImageRecord>> {
  const mirror = new Mirror(changes, 'PrivateImage', (ids) => privateImages.load(ids));
  await mirror.refresh();
  return mirror;
}

/**
 * For nodes that run a cached image for anyone. A repository that is pulled with credentials becomes private, and each
 * tenant's pods then have the node ask the registry, until that has once let the tenant in.
 */
export class PrivateImages implements AsyncDisposable {
  private readonly copies: Reflector<Pod>;
  private readonly lane: Lane;
  private readonly loadedUntil = new Map<string, number>();

  constructor(
    private readonly repositories: Mirror<PrivateImageRecord>,
    private readonly database: Database,
    private readonly directory: ClusterDirectory,
    private readonly host: SuperCluster,
    log: Logger,
  ) {
    this.copies = host.copies(POD_COPIES).reflector;
    // Apart from the sessions: a tenant can stop its own by overloading its API server.
    this.lane = new FairQueue({ concurrency: 8, perLane: 8 }).lane({
      reconcile: (key) => this.follow(this.copies.get(key)),
      onError: (error, key) =>
        log.info({ key, cause: describeError(error) }, "A pod's private images will be checked again"),
    });
    this.copies.onChange((copy) => this.mustAskRegistryFor(copy) && this.lane.add(keyOf(copy.metadata)));
    this.repositories.onChange((id) => this.copies.keysBy(byRepository, id).forEach((key) => this.lane.add(key)));
  }

  mustAskRegistry(clusterId: string, repository: string): boolean {
    const admitted = this.repositories.get(repository)?.tenantIds;
    return (
      repository === BY_ID ||
      (admitted !== undefined && !admitted.includes(this.directory.get(clusterId)?.tenantId ?? ''))
    );
  }

  /** To be called before a node hears of a pod's images. */
  async register(pod: Pod): Promise<void> {
    if (!pod.spec.imagePullSecrets?.length) return;
    for (const id of new Set(byRepository(pod))) {
      if (id.length > 1000 || this.repositories.get(id) || (await this.isOpenToAll(id))) continue;
      await this.database.privateImages.add(id);
      await this.repositories.refresh(id);
    }
  }

  /** A pod's pull policy cannot be changed, so this is a repository that it could take from a node's cache unasked. */
  unverifiedIn(copy: Pod): string | undefined {
    return imagesOf(copy).find(
      ({ repository, isAlwaysPulled, hasStarted }) =>
        !isAlwaysPulled && !hasStarted && this.mustAskRegistry(clusterOf(copy), repository),
    )?.repository;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.repositories[Symbol.dispose]();
    await this.lane.close();
  }

  private mustAskRegistryFor(copy: Pod): boolean {
    return byRepository(copy).some((repository) => this.mustAskRegistry(clusterOf(copy), repository));
  }

  /** A pod without credentials runs it, or it was loaded from a file, and so has no digest of a registry. */
  private async isOpenToAll(repository: string): Promise<boolean> {
    const runsIt = (copy: Pod): boolean => imagesOf(copy).some((use) => use.repository === repository && use.wasPulled);
    if (this.copies.by(byRepository, repository).some((copy) => !copy.spec.imagePullSecrets?.length && runsIt(copy)))
      return true;
    if ((this.loadedUntil.get(repository) ?? 0) > Date.now()) return true;
    const names = (await this.host.client.list(NODES))
      .flatMap(({ status }) => status?.images ?? [])
      .flatMap((image) => image.names ?? [])
      .filter((name) => repositoryOf(name) === repository);
    const isLoaded = names.length > 0 && !names.some((name) => name.includes('@'));
    if (isLoaded) this.loadedUntil.set(repository, Date.now() + LOADED_FOR_MS);
    return isLoaded;
  }

  private async follow(copy: Pod | undefined): Promise<void> {
    const tenantId = copy && this.directory.get(clusterOf(copy))?.tenantId;
    if (!tenantId) return;
    for (const { repository: id, isAlwaysPulled, wasPulled } of imagesOf(copy)) {
      if (!isAlwaysPulled || !wasPulled || !this.mustAskRegistry(clusterOf(copy), id)) continue;
      await this.database.privateImages.admit(id, tenantId);
      await this.repositories.refresh(id);
    }
    // It was made before the repository was known to be private, and would start as soon as another tenant has pulled.
    if (!hasEnded(copy) && !copy.metadata.deletionTimestamp && this.unverifiedIn(copy))
      await this.host.client.delete(PODS, copy.metadata);
  }
}
