import type { KubeClient } from '#libs/kube/client';
import type { ObjectRef, Pod } from '#libs/kube/objects';
import { CLAIMS, EVENTS } from '#libs/kube/resources';
import { conditionOf } from '#libs/translate/pod/lifecycle';
import { NotReady } from '../driver.ts';
import { DATA_VOLUME } from './containers.ts';

const NO_IMAGE = /Image/;
const ABOUT_VOLUMES = /volume|PersistentVolumeClaim/i;

export const isUp = ({ metadata, status }: Pod): boolean =>
  !metadata.deletionTimestamp && Boolean(status?.containerStatuses?.every(({ state }) => state?.running));

/** Its events are not worth a call yet. */
const isYoung = ({ metadata }: Pod): boolean => Date.now() - Date.parse(metadata.creationTimestamp ?? '') < 5000;

async function lastEventOf(
  host: KubeClient,
  { namespace, name }: ObjectRef,
  reasons: RegExp,
): Promise<string | undefined> {
  const events = await host.list(EVENTS, { namespace, fieldSelector: `involvedObject.name=${name}` });
  return events.findLast(({ reason = '' }) => reasons.test(reason))?.message;
}

async function whyNoVolume(host: KubeClient, { metadata: { namespace, name } }: Pod): Promise<NotReady | undefined> {
  const ref = { namespace, name: `${DATA_VOLUME}-${name}` };
  const claim = await host.get(CLAIMS, ref);
  const cause = claim?.status?.phase !== 'Bound' && claim && (await lastEventOf(host, ref, /Fail|External/));
  return cause ? new NotReady('NoVolume', `The volume of ${name} is not there: ${cause}`) : undefined;
}

async function whyUnscheduled(host: KubeClient, pod: Pod): Promise<Error> {
  const { message = '' } = conditionOf(pod, 'PodScheduled') ?? {};
  const isAboutVolumes = ABOUT_VOLUMES.test(message);
  const noVolume = (isAboutVolumes || (!message && !isYoung(pod))) && (await whyNoVolume(host, pod));
  if (noVolume) return noVolume;
  if (!message) return new Error(`The pod ${pod.metadata.name} is waiting for the scheduler`);
  return new NotReady(isAboutVolumes ? 'NoVolume' : 'NoRoom', `No node takes the pod ${pod.metadata.name}: ${message}`);
}

/** Why a StatefulSet has not made a pod. */
export async function whyMissing(host: KubeClient, set: ObjectRef, podName: string): Promise<Error> {
  const refusal = await lastEventOf(host, set, /^FailedCreate$/);
  if (!refusal) return new Error(`The pod ${podName} is being made`);
  return refusal.includes('quota') ? new NotReady('NoRoom', refusal) : new Error(refusal);
}

/** Why a pod's programs are not all running. */
export async function whyDown(host: KubeClient, pod: Pod): Promise<Error> {
  const { metadata, spec, status } = pod;
  if (Date.now() - Date.parse(metadata.deletionTimestamp ?? '') > 30_000) {
    return new Error(
      `The pod ${metadata.name} is stuck on the node ${spec.nodeName}. If that is dead, the operator must delete it.`,
    );
  }
  if (metadata.deletionTimestamp) return new Error(`The pod ${metadata.name} is being replaced`);
  if (!spec.nodeName) return whyUnscheduled(host, pod);
  for (const { name, image, state, lastState } of status?.containerStatuses ?? []) {
    const { reason = '', message = reason } = state?.waiting ?? {};
    if (NO_IMAGE.test(reason)) return new NotReady('NoImage', `The node cannot get the image ${image}: ${message}`);
    const ended = state?.terminated ?? (state?.waiting && lastState?.terminated);
    const lastLine = ended?.message?.trim().split('\n').at(-1) ?? ended?.reason;
    if (ended)
      return new NotReady('Crashing', `${name} of ${metadata.name} exited with code ${ended.exitCode}: ${lastLine}`);
  }
  const unmounted = !isYoung(pod) && (await lastEventOf(host, metadata, /^Failed(Mount|AttachVolume)$/));
  return unmounted ? new NotReady('NoVolume', unmounted) : new Error(`The pod ${metadata.name} is starting`);
}
