import { hasStatus } from '#libs/kube/kube-error';
import { keyOf, type Pod } from '#libs/kube/objects';
import { PODS } from '#libs/kube/resources';
import { byNamespace } from '#libs/kube/store';
import { originUid } from '#libs/translate/metadata';
import { ephemeralClaimName, linksNameOf } from '#libs/translate/pod/references';
import { withDefaultLimits } from '#libs/translate/pod/requests';
import { refusedStatus } from '#libs/translate/pod/status';
import { newCopy } from '#libs/translate/pod/updates';
import { Refusal } from '#libs/translate/refusal';
import { requireFreeName } from '../../engine/copied-kind.ts';
import { NotYet } from '../../engine/kind.ts';
import { asRefusal, warn } from '../../engine/refusals.ts';
import type { Session } from '../../engine/session.ts';
import { CLAIMS } from '../../engine/watches.ts';
import { configMaps, configMapsOfPod, secrets, secretsOfPod } from '../config.ts';
import { ensureSuperNamespace } from '../namespaces.ts';
import { networkIsolation } from '../network.ts';
import { serviceLinks } from '../service-links.ts';
import { claims } from '../storage/claims.ts';
import type { PodSync } from './pod-sync.ts';

/** What the pod refers to goes first, so that its containers never start without an optional value that exists. */
async function sendPrerequisites({ session }: PodSync, pod: Pod, wanted: Pod): Promise<void> {
  const { namespace = '' } = pod.metadata;
  const claimNames = (wanted.spec.volumes ?? []).flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? []);
  await ensureSuperNamespace(session, namespace);
  await Promise.all([
    session.converge(networkIsolation, namespace),
    session.syncer.podRanges.expectPod(),
    session.converge(serviceLinks, keyOf({ namespace, name: linksNameOf(pod) })),
    ...configMapsOfPod(pod).map((key) => session.converge(configMaps, key)),
    ...secretsOfPod(pod).map((key) => session.converge(secrets, key)),
    ...claimNames.map((name) => session.converge(claims, keyOf({ namespace, name }))),
  ]);
  for (const name of claimNames) requireRightClaim(session, pod, name);
}

/** A claim's name may still be that of an earlier pod's volume, here or in the super cluster. */
function requireRightClaim(session: Session, pod: Pod, name: string): void {
  const key = keyOf({ namespace: pod.metadata.namespace, name });
  const [claim, copy] = [session.watch(CLAIMS).get(key), session.copies(CLAIMS).of(key)];
  const isOwned = claim?.metadata.ownerReferences?.some(
    ({ uid, controller }) => controller && uid === pod.metadata.uid,
  );
  const isEphemeral = pod.spec.volumes?.some((volume) => volume.ephemeral && ephemeralClaimName(pod, volume) === name);
  if ((isEphemeral && !isOwned) || (copy && originUid(copy) !== claim?.metadata.uid)) {
    throw new NotYet(`The claim ${name} is not this pod's yet`);
  }
}

export async function createCopy(sync: PodSync, pod: Pod): Promise<void> {
  const { session, copies } = sync;
  try {
    await session.syncer.privateImages?.register(pod);
    const wanted = sync.translate(pod);
    await sync.withinBudget(pod, wanted, undefined, async () => {
      await sendPrerequisites(sync, pod, wanted);
      const ranges = sync.limitRanges.by(byNamespace, wanted.metadata.namespace ?? '');
      const created = await session.host
        .create(PODS, withDefaultLimits(newCopy(wanted), session.scope.policy, ranges))
        .catch(async (error: unknown) => {
          if (hasStatus(error, 409)) await requireFreeName(session, copies.reflector, wanted);
          return asRefusal(session, pod.metadata.namespace)(error);
        });
      copies.reflector.remember(created);
    });
  } catch (error) {
    if (error instanceof Refusal) {
      await warn(session, PODS, await sync.writeStatus(pod, refusedStatus(pod, error.message)), error.message);
    }
    throw error;
  }
}
