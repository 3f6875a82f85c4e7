import { setTimeout as sleep } from 'node:timers/promises';
import type { Capsule, CreateCapsule } from '#libs/contract/capsules';
import { isDnsLabel } from '#libs/contract/common';
import type { KubeClient, ListOptions } from '#libs/kube/client';
import { hasStatus, KubeError } from '#libs/kube/kube-error';
import type { KubeObject, Pod } from '#libs/kube/objects';
import { CONFIG_MAPS, DEPLOYMENTS, EVENTS, JOBS, PODS, type Resource } from '#libs/kube/resources';
import { boundedList } from '../bounded-list.ts';
import { Problem } from '../http/problem.ts';
import {
  CAPSULE_LABEL,
  claimNameOf,
  NAMESPACE,
  partsOf,
  readRecord,
  recordNameOf,
  recordOf,
  workloadKindOf,
  type StoredCapsule,
} from './objects.ts';
import { showCapsule, type Observed, type Workload } from './show-capsule.ts';

const namespace = NAMESPACE;
// Until then, a capsule that has not started is not worth a look at events.
const SLOW_AFTER_MS = 2000;
// The pod's status tells these too, a moment later and with the container's name.
const TOLD_BY_STATUS = ['FailedScheduling', 'Failed', 'BackOff', 'InspectFailed', 'ErrImageNeverPull'];
const FOREGROUND = { propagationPolicy: 'Foreground' } as const;

const capsuleOf = ({ metadata }: KubeObject): string => metadata.labels?.[CAPSULE_LABEL] ?? '';
const isOwnedBy = ({ metadata }: KubeObject, owner: StoredCapsule): boolean =>
  metadata.ownerReferences?.[0]?.uid === owner.metadata.uid;

/** A reason that time alone may mend is no reason to stop waiting. */
const hasSettled = ({ state, message = '' }: Capsule): boolean =>
  state !== 'Stopping' && (state !== 'Pending' || (message !== '' && !/persistentvolumeclaim/i.test(message)));

/** The longer a wait has lasted, the less often it looks. */
const pauseSince = (began: number): Promise<void> => sleep(Math.min(2000, 20 + (Date.now() - began) / 20));

/** The capsules of one virtual cluster. They have no state but their objects in it. */
export class Capsules {
  constructor(readonly tenant: KubeClient) {}

  async create(spec: CreateCapsule): Promise<void> {
    const { metadata } = await this.tenant.create(CONFIG_MAPS, recordOf(spec)).catch((error: unknown) => {
      throw hasStatus(error, 409)
        ? Problem.inField(409, 'name', `The capsule "${spec.name}" exists already. Choose another name.`)
        : error;
    });
    await this.run({ spec, metadata }).catch(async (error: unknown) => {
      await this.tenant.delete(CONFIG_MAPS, metadata);
      throw error;
    });
  }

  async list(): Promise<Capsule[]> {
    const options = { namespace, labelSelector: CAPSULE_LABEL };
    const [records, pods, ...workloads] = await Promise.all([
      this.all(CONFIG_MAPS, options),
      this.all(PODS, options),
      this.all<Workload>(JOBS, options),
      this.all<Workload>(DEPLOYMENTS, options),
    ]);
    const [podsOf, workloadsOf] = [Map.groupBy(pods, capsuleOf), Map.groupBy(workloads.flat(), capsuleOf)];
    return records
      .flatMap((record) => readRecord(record) ?? [])
      .map((stored) =>
        showCapsule(observed(stored, workloadsOf.get(stored.spec.name)?.[0], podsOf.get(stored.spec.name) ?? [])),
      );
  }

  async observe(name: string): Promise<Observed> {
    const [record, pods] = await Promise.all([
      this.tenant.get(CONFIG_MAPS, { namespace, name: recordNameOf(name) }),
      isDnsLabel(name) ? this.all(PODS, { namespace, labelSelector: `${CAPSULE_LABEL}=${name}` }) : [],
    ]);
    const stored = record && readRecord(record);
    if (!stored) throw new Problem(404, `The cluster has no capsule "${name}".`);
    return observed(stored, await this.tenant.get<Workload>(workloadKindOf(stored.spec), { namespace, name }), pods);
  }

  /** The capsule once it has started, ended or stopped, or is known not to, or when the time is up. */
  async settled(name: string, seconds: number): Promise<Capsule> {
    const began = Date.now();
    for (const deadline = began + seconds * 1000; ; await pauseSince(began)) {
      const found = await this.observe(name);
      let capsule = showCapsule(found);
      if (capsule.state === 'Pending' && !capsule.message)
        capsule = showCapsule({ ...found, warning: await this.warningAbout(found) });
      if (hasSettled(capsule) || Date.now() >= deadline) return capsule;
    }
  }

  /** One that has ended runs again. */
  async start(name: string): Promise<void> {
    const { state } = showCapsule(await this.observe(name));
    if (state === 'Succeeded' || state === 'Failed') await this.stop(name);
    if (state !== 'Pending' && state !== 'Running' && (await this.settled(name, 30)).state === 'Stopping') {
      throw new Problem(409, `The capsule "${name}" is still stopping. Try again shortly.`);
    }
    await this.run(await this.observe(name));
  }

  async stop(name: string): Promise<void> {
    const { spec, workload } = await this.observe(name);
    if (workload) await this.tenant.delete(workloadKindOf(spec), workload.metadata, FOREGROUND);
  }

  /** Resolves to whether it is gone within the time. */
  async delete(name: string, seconds: number): Promise<boolean> {
    const { metadata } = await this.observe(name);
    await this.tenant.delete(CONFIG_MAPS, metadata, FOREGROUND);
    const began = Date.now();
    for (
      const deadline = began + seconds * 1000;
      (await this.tenant.get(CONFIG_MAPS, metadata))?.metadata.uid === metadata.uid;
      await pauseSince(began)
    ) {
      if (Date.now() >= deadline) return false;
    }
    return true;
  }

  private async all<T extends KubeObject>(resource: Resource<T>, options: ListOptions): Promise<T[]> {
    const { items, isWhole } = await boundedList(this.tenant, resource, (object) => object, options);
    if (!isWhole) throw new Problem(409, `The capsules' ${resource.plural} are too many or too large. Use kubectl.`);
    return items;
  }

  private async run(stored: StoredCapsule): Promise<void> {
    for (const [resource, part] of partsOf(stored)) {
      await this.tenant.create(resource, part).catch(async (error: unknown) => {
        const existing = hasStatus(error, 409) && (await this.tenant.get(resource, part.metadata));
        if (!existing) throw error;
        if (!isOwnedBy(existing, stored))
          throw new KubeError(
            409,
            'Conflict',
            `The cluster has another ${resource.kind} named "${part.metadata.name}"`,
          );
      });
    }
  }

  /** Without a pod, only events tell that one was refused. */
  private async warningAbout({ spec, workload, pod }: Observed): Promise<string | undefined> {
    const since = Date.parse((pod ?? workload)?.metadata.creationTimestamp ?? '');
    if (!workload || !(Date.now() - since > SLOW_AFTER_MS)) return undefined;
    const refusal = workload.status?.conditions?.find(({ type }) => type === 'ReplicaFailure')?.message;
    const events = await this.all(EVENTS, { namespace, fieldSelector: 'type=Warning' });
    const uids = [workload.metadata.uid, pod?.metadata.uid];
    const about = events.findLast(({ involvedObject: { uid, kind, name }, reason }) =>
      kind === 'PersistentVolumeClaim'
        ? name?.startsWith(claimNameOf(spec.name, ''))
        : uids.includes(uid) && !TOLD_BY_STATUS.includes(reason ?? ''),
    );
    return refusal ?? about?.message;
  }
}

function observed(stored: StoredCapsule, workload: Workload | undefined, pods: Pod[]): Observed {
  const ageOf = ({ metadata }: Pod): string => `${Number(!metadata.deletionTimestamp)} ${metadata.creationTimestamp}`;
  const pod = pods.toSorted((one, other) => ageOf(one).localeCompare(ageOf(other))).at(-1);
  return { ...stored, workload: workload && isOwnedBy(workload, stored) ? workload : undefined, pod };
}
