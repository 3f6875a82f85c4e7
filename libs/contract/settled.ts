import type { Cluster } from './clusters.ts';

/** Whether a cluster has become what was asked for, as far as it can. */
export const hasSettled = ({ phase, addOns }: Pick<Cluster, 'phase' | 'addOns'>): boolean =>
  phase === 'Sleeping' ||
  phase === 'Failed' ||
  (phase === 'Running' && addOns.every(({ state, message }) => state === 'Installed' || message));
