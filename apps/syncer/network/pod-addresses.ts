import type { Pod } from '#libs/kube/objects';
import type { Indexer } from '#libs/kube/store';
import { hasEnded } from '#libs/translate/pod/lifecycle';

/** A pod that has ended still shows its address, which the next pod may have by now. */
export const podAddresses: Indexer<Pod> = (pod) =>
  hasEnded(pod) ? [] : (pod.status?.podIPs ?? []).map(({ ip }) => ip);
