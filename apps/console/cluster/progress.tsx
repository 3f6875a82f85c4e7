import type { ReactNode } from 'react';
import type { Cluster } from '#libs/contract/clusters';
import type { Operation, Step } from '#libs/contract/operations';
import { Alert } from '../ui/states.tsx';

export const OPERATIONS: Record<Operation['type'], string> = {
  upgrade: 'Upgrade',
  restore: 'Restore',
  rotate: 'Rotation',
};

export const STEPS: Record<Step, string> = {
  Snapshot: 'taking a snapshot',
  Upgrade: 'starting the new release',
  RollBack: 'rolling back',
  Stop: 'stopping the control plane',
  SafetySnapshot: 'taking a safety snapshot',
  StopPods: 'stopping pods',
  Load: 'loading the snapshot',
  ReplaceKeys: 'replacing keys',
  Start: 'starting the control plane',
  ReissueTokens: 'reissuing tokens',
  CheckWorkloads: 'checking its workloads',
  StopControlPlane: 'stopping the control plane',
};

const Underway = ({ children }: { children: string }): ReactNode => (
  <div role="status" className="notice busy">
    {children}
    <progress aria-label="Progress" />
  </div>
);

/** What a cluster is in the middle of, or what has just gone wrong with it. */
export function Progress({
  cluster: { phase, conditions, operation, sleepObstacle },
}: {
  cluster: Cluster;
}): ReactNode {
  if (phase === 'Deleting') return <Underway>Deleting its pods, volumes and control plane.</Underway>;
  if (operation?.state === 'Running')
    return <Underway>{`${OPERATIONS[operation.type]}: ${STEPS[operation.step]}. ${operation.message ?? ''}`}</Underway>;
  if (phase === 'Updating') return <Underway>Falling asleep.</Underway>;
  if (phase === 'Pending') {
    const unmet = conditions.filter(({ status }) => status !== 'True').map(({ type }) => type);
    return <Underway>{`Starting: waiting for ${unmet.join(' and ')}.`}</Underway>;
  }
  if (phase === 'Failed')
    return (
      <Alert>{`It has no data. Restore its snapshot once that is whole, or delete it. ${operation?.message ?? ''}`}</Alert>
    );
  if (operation?.state === 'Failed')
    return <Alert>{`The last ${operation.type} failed. ${operation.message ?? ''}`}</Alert>;
  return phase === 'Running' && sleepObstacle && <div className="notice busy">It stayed awake. {sleepObstacle}</div>;
}
