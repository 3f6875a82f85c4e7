/** The reasons that each type of condition can have. The syncer writes SyncerReady, and the manager the others. */
interface Reasons {
  ControlPlaneReady:
    | 'Ready'
    | 'Starting'
    /** Its API server is ready, and something else is not. */
    | 'Degraded'
    | 'Crashing'
    | 'NoImage'
    | 'NoVolume'
    | 'NoRoom'
    | 'Asleep'
    | 'NoData'
    | 'Deleting';
  SyncerReady: 'Syncing' | 'Waiting' | 'SuperClusterDown' | 'Stopped';
  StorageReady: 'HasRoom' | 'Full' | 'Overfull';
  SnapshotsReady: 'ScheduleFailing';
}

export type ConditionType = keyof Reasons;
export type Readiness<Type extends ConditionType> = { status: boolean; reason: Reasons[Type]; message?: string };
export type Condition<Type extends ConditionType> = Readiness<Type> & { since: string };
export type Conditions = { [Type in ConditionType]?: Condition<Type> };

/** A cluster is Running while these hold. The other types appear only once something has been wrong. */
export const REQUIRED_CONDITIONS = ['ControlPlaneReady', 'SyncerReady'] as const;

/** Until it has, the syncer would put back what the manager takes away. */
export const hasSyncerStopped = ({ SyncerReady }: Conditions): boolean => SyncerReady?.reason === 'Stopped';

/** It runs, but has not yet found the cluster's data to be what its pods belong to. */
export const isSyncerWaiting = ({ SyncerReady }: Conditions): boolean => SyncerReady?.reason === 'Waiting';

export const isDegraded = ({ ControlPlaneReady }: Conditions): boolean => ControlPlaneReady?.reason === 'Degraded';

/** Its etcd is past its quota, and starts only with a larger one. */
export const needsHeadroom = ({ StorageReady }: Conditions): boolean => StorageReady?.reason === 'Overfull';
