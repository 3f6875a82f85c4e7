import type { Cluster } from '#libs/contract/clusters';
import { quotaOf } from '#libs/domain/budget';
import { addOnsOf, conditionsOf, sleepPolicyOf, snapshotPolicyOf, type ClusterSummary } from '#libs/domain/cluster';
import { REQUIRED_CONDITIONS, type ConditionType } from '#libs/domain/conditions';
import { phaseOf } from '#libs/domain/lifecycle';
import { showInCluster } from '../operations/show-operation.ts';
import { serverOf, type Settings } from '../settings.ts';

export function showCluster(record: ClusterSummary, settings: Settings): Cluster {
  const { name, id, description, labels } = record;
  const known = conditionsOf(record);
  const types = new Set([...REQUIRED_CONDITIONS, ...(Object.keys(known) as ConditionType[])]);
  const conditions = [...types].map((type): Cluster['conditions'][number] => {
    const condition = known[type];
    if (!condition) return { type, status: 'Unknown', reason: 'NotStarted' };
    return { type, ...condition, status: condition.status ? 'True' : 'False' };
  });
  return {
    name,
    tenant: record.tenant?.name ?? '',
    id,
    version: record.versionName,
    release: record.release,
    phase: phaseOf(record),
    conditions,
    server: serverOf(settings, id),
    highAvailability: record.highAvailability,
    nodeView: record.nodeView,
    certifiedUntil: record.certifiedUntil?.toISOString(),
    description,
    labels,
    quota: quotaOf(record),
    sleepPolicy: sleepPolicyOf(record),
    sleepObstacle: record.sleepObstacle ?? undefined,
    operation: record.lastOperation ? showInCluster(record.lastOperation) : undefined,
    template: record.templateName ?? undefined,
    addOns: addOnsOf(record),
    snapshotPolicy: snapshotPolicyOf(record),
    expiresAt: record.expiresAt?.toISOString(),
    deletionProtection: record.deletionProtection,
    owner: record.owner ? `${record.owner}/${name}` : undefined,
    createdAt: record.createdAt.toISOString(),
  };
}
