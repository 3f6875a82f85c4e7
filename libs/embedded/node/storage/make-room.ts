import { statfs } from 'node:fs/promises';
import { clusterIdIn } from '#libs/domain/names';
import type { KubeClient } from '#libs/kube/client';
import { FairQueue } from '#libs/kube/fair-queue';
import { NODES, pathOf, PODS } from '#libs/kube/resources';
import { writeWarning } from '#libs/kube/warning';
import { describeError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { imagesOf, repositoryOf } from '#libs/translate/pod/images';
import { NODE_NAME } from '../config.ts';
import { ctr } from '../images.ts';
import type { Sandbox } from '../sandbox.ts';
import { SCRATCH } from './scratch.ts';

const EVERY_MS = 5000;
// The kubelet's figures are up to this old.
const MEASURED_WITHIN_MS = 20_000;
const [LOW_BYTES, FULL_BYTES] = [2 ** 29, 2 ** 25];

interface PodStats {
  podRef: { namespace: string; name: string; uid: string };
  'ephemeral-storage'?: { usedBytes?: number };
}

const bytesOf = (pods: PodStats[]): number =>
  pods.reduce((sum, pod) => sum + (pod['ephemeral-storage']?.usedBytes ?? 0), 0);

/** The largest pod of the cluster that has written the most, unless that is too little to matter. */
export function largestUser(pods: PodStats[]): PodStats | undefined {
  const byCluster = Map.groupBy(pods, ({ podRef: { namespace } }) => clusterIdIn(namespace) ?? namespace);
  const [most = []] = [...byCluster.values()].sort((one, other) => bytesOf(other) - bytesOf(one));
  return bytesOf(most) > FULL_BYTES ? most.sort((one, other) => bytesOf([other]) - bytesOf([one]))[0] : undefined;
}

/** From the table of `ctr images list`: every name of the images that came from a registry, and that no pod names. */
export function unusedPulledImages(table: string, usedRepositories: Set<string>): string[] {
  const rows = table
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => line.split(/\s+/));
  return Map.groupBy(rows, ([, , digest]) => digest)
    .values()
    .map((same) => same.map(([name = '']) => name))
    .filter((names) => names.some((name) => name.includes('@') && !name.includes('/import-')))
    .filter((names) => !names.some((name) => usedRepositories.has(repositoryOf(name))))
    .toArray()
    .flat();
}

async function pruneImages({ dir }: Sandbox, client: KubeClient): Promise<void> {
  const used = new Set((await client.list(PODS)).flatMap(imagesOf).map(({ repository }) => repository));
  const names = unusedPulledImages(await ctr(dir, 'images', 'list'), used);
  if (names.length > 0) await ctr(dir, 'images', 'remove', '--sync', ...names);
}

async function evictLargest(client: KubeClient): Promise<void> {
  const { pods } = await client.json<{ pods: PodStats[] }>(
    'GET',
    `${pathOf(NODES, { name: NODE_NAME })}/proxy/stats/summary`,
  );
  const metadata = largestUser(pods)?.podRef;
  if (!metadata) return;
  const message = "The node's disk is full, and this pod has written the most to it. Keep large files in a volume.";
  await writeWarning(client, PODS, { metadata }, { component: 'vcm', reason: 'Evicted', message });
  await client.delete(PODS, metadata, { gracePeriodSeconds: 1 });
}

/**
 * Makes room on the scratch disk. The kubelet's own way would evict every tenant's pods for one's excess, and remove
 * images that were loaded from a file and cannot be pulled again.
 */
export function makeRoomWhenShort(sandbox: Sandbox, client: KubeClient, log: Logger): AsyncDisposable {
  let fullSince: number | undefined;
  const freeBytes = (): Promise<number> => statfs(sandbox.pathTo(SCRATCH)).then(({ bavail, bsize }) => bavail * bsize);

  async function reconcile(key: string): Promise<void> {
    lane.addAfter(key, EVERY_MS);
    const free = await freeBytes();
    fullSince = free < FULL_BYTES ? (fullSince ?? Date.now()) : undefined;
    if (free < LOW_BYTES) await pruneImages(sandbox, client).catch(onError);
    if (fullSince === undefined || Date.now() - fullSince < MEASURED_WITHIN_MS) return;
    fullSince = undefined;
    await evictLargest(client);
  }

  const onError = (error: unknown): void =>
    log.warn({ cause: describeError(error) }, "Cannot make room on the node's disk");
  const lane = new FairQueue({ concurrency: 1, perLane: 1 }).lane({ reconcile, onError });
  lane.add('scratch');
  return { [Symbol.asyncDispose]: () => lane.close() };
}
