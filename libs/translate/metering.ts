import type { Reading } from '#libs/domain/reading';
import type { Claim, KubeObject, Pod, Volume } from '#libs/kube/objects';
import { claimCost, podCost } from './costs.ts';
import { clusterOf, originOf } from './metadata.ts';
import { hasEnded } from './pod/lifecycle.ts';
import { clusterOfVolume, formerClaimOf, isRetained, volumeSize } from './storage/volume.ts';

function readingOf(copy: KubeObject, since: string | undefined, amounts: Partial<Reading>): Reading | undefined {
  const { cpu = 0, memory = 0, gpus = 0, storage = 0 } = amounts;
  const { uid = copy.metadata.uid ?? '', clusterId = clusterOf(copy), namespace = originOf(copy)?.namespace } = amounts;
  if (!since || !namespace) return undefined;
  const at = new Date().toISOString();
  return {
    uid,
    clusterId,
    namespace,
    since,
    at,
    hasEnded: false,
    cpu,
    memory,
    gpus,
    storage,
  };
}

/** A pod counts from when its node takes it until its last container ends. */
export function podReading(copy: Pod): Reading | undefined {
  const { startTime, containerStatuses = [], initContainerStatuses = [] } = copy.status ?? {};
  const reading = startTime ? readingOf(copy, startTime, podCost({ ...copy, status: undefined })) : undefined;
  if (!reading || !hasEnded(copy)) return reading;
  // A container that was lost with its node has no time of ending.
  const started = [...initContainerStatuses, ...containerStatuses].filter(({ state }) => !state?.waiting);
  const ends = started.map(({ state }) => state?.terminated?.finishedAt ?? reading.at);
  return { ...reading, hasEnded: true, at: ends.sort().at(-1) ?? reading.at };
}

/** A claim that has got a volume counts from when it was made. */
export const claimReading = (copy: Claim): Reading | undefined =>
  readingOf(copy, copy.spec.volumeName && copy.metadata.creationTimestamp, claimCost(copy));

/** A retained volume counts from when it lost its claim until it gets another. */
export function volumeReading(volume: Volume): Reading | undefined {
  const [clusterId, { namespace, uid }] = [clusterOfVolume(volume), formerClaimOf(volume)];
  if (!clusterId || !isRetained(volume) || !uid) return undefined;
  const amounts = { uid: `${volume.metadata.uid} ${uid}`, clusterId, namespace, storage: volumeSize(volume) };
  return readingOf(volume, volume.status?.lastPhaseTransitionTime, amounts);
}
