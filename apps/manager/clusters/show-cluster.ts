import type { Cluster } from '#libs/contract/clusters';
import {
  CONDITION_TYPES,
  phaseOf,
  sleepPolicyOf,
  type ClusterSummary,
  type ConditionType,
} from '#libs/db/cluster-record';
import { serverOf, type Settings } from '../settings.ts';

export function showCluster(record: ClusterSummary, settings: Settings): Cluster {
  const { name, id, description, labels, quota } = record;
  const types = new Set([...CONDITION_TYPES, ...(Object.keys(record.conditions) as ConditionType[])]);
  const conditions = [...types].map((type): Cluster['conditions'][number] => {
    const condition = record.conditions[type];
    if (!condition) return { type, status: 'Unknown', reason: 'NotStarted' };
    return { type, ...condition, status: condition.status ? 'True' : 'False' };
  });
  return {
    name,
    tenant: record.tenant?.name ?? '',
    id,
    version: record.versionName,
    release: record.version.release,
    phase: phaseOf(record),
    conditions,
    server: serverOf(settings, id),
    highAvailability: record.highAvailability,
    certifiedUntil: record.certifiedUntil?.toISOString(),
    description,
    labels,
    quota,
    sleepPolicy: sleepPolicyOf(record),
    sleepObstacle: record.sleepObstacle ?? undefined,
    createdAt: record.createdAt.toISOString(),
  };
}
