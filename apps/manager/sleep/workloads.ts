import { adminConnection } from '#libs/control-plane/access';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import type { ClusterRecord, SleepOrder } from '#libs/db/cluster-record';
import { KubeClient } from '#libs/kube/client';
import { keyOf, type Pod } from '#libs/kube/objects';
import { CRON_JOBS, PODS } from '#libs/kube/resources';

const NOT_ENDED = 'status.phase!=Succeeded,status.phase!=Failed';

const JOB_TRACKING = 'batch.kubernetes.io/job-tracking';
const MOST_NAMED = 5;

const isBare = ({ metadata }: Pod): boolean =>
  !metadata.deletionTimestamp && !metadata.ownerReferences?.some(({ controller }) => controller);

/** What a virtual cluster runs, as far as sleep is concerned. */
export class Workloads implements AsyncDisposable {
  private constructor(private readonly tenant: KubeClient) {}

  static async of(directory: ClusterDirectory, record: ClusterRecord, endpoint: string): Promise<Workloads> {
    return new Workloads(new KubeClient(await adminConnection(endpoint, directory.keysOf(record), 'vcm:manager')));
  }

  /** What would be missed or lost by this kind of sleep, in words for the tenant. */
  async obstacleTo({ stopWorkloads, force }: SleepOrder): Promise<string | undefined> {
    if (stopWorkloads && force) return undefined;
    for await (const { items } of this.tenant.pages(PODS, { fieldSelector: NOT_ENDED })) {
      if (!stopWorkloads && items.length > 0) return 'It has pods.';
      const bare = items.filter(isBare).map(({ metadata }) => keyOf(metadata));
      if (bare.length === 0) continue;
      const names = bare.slice(0, MOST_NAMED).join(', ') + (bare.length > MOST_NAMED ? ' and more' : '');
      return `Sleep would lose pods that no controller owns: ${names}. Delete them, or use "force".`;
    }
    return !stopWorkloads && (await this.tenant.list(CRON_JOBS)).length > 0 ? 'It has CronJobs.' : undefined;
  }

  /** As when a Job is suspended: the end of these pods is then no failure of their Job, which starts them anew. */
  async excuseJobPods(): Promise<void> {
    const patch = { metadata: { '$deleteFromPrimitiveList/finalizers': [JOB_TRACKING] } };
    const pods = await this.tenant.list(PODS, {
      fieldSelector: NOT_ENDED,
      labelSelector: 'batch.kubernetes.io/job-name',
    });
    for (const { metadata } of pods.filter((pod) => pod.metadata.finalizers?.includes(JOB_TRACKING))) {
      // The tenant's own admission may refuse it, which must not keep the cluster from sleeping.
      await this.tenant.patch(PODS, metadata, patch, { type: 'strategic' }).catch(() => undefined);
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.tenant.close();
  }
}
