import { hasStatus } from '#libs/kube/kube-error';
import { timestamp, type KubeObject } from '#libs/kube/objects';
import { EVENTS, type Resource } from '#libs/kube/resources';
import { tenantMessage } from '#libs/translate/messages';
import { digest } from '#libs/translate/names';
import { Refusal } from '#libs/translate/refusal';
import { NotYet } from './kind.ts';
import type { Session } from './session.ts';

// The virtual cluster drops an event after an hour, so one that still holds is written again.
const REPEAT_AFTER_MS = 30 * 60_000;
const lastTold = new WeakMap<KubeObject, { message: string; at: number }>();

/** For `.catch` on a write to the super cluster: turns its "no" into a Refusal with the tenant's names. */
export function asRefusal(session: Session, namespace: string | undefined): (error: unknown) => never {
  return (error) => {
    if (!hasStatus(error, 400, 403, 413, 422)) throw error;
    if (error.message.includes('because it is being terminated')) throw new NotYet(error.message);
    throw new Refusal(tenantMessage(error.message, { clusterId: session.scope.clusterId, namespace }), {
      cause: error,
    });
  };
}

/** Tells the owner of `object`, by a warning event. */
export async function warn(
  session: Session,
  { apiVersion, kind }: Resource,
  object: KubeObject,
  message: string,
): Promise<void> {
  const told = lastTold.get(object);
  if (told?.message === message && Date.now() - told.at < REPEAT_AFTER_MS) return;
  const { name, namespace, uid } = object.metadata;
  await session.tenant.replace(EVENTS, {
    metadata: { name: `vcm.${digest(`${uid} ${message}`)}`, namespace: namespace ?? 'default' },
    involvedObject: { apiVersion, kind, name, namespace, uid },
    type: 'Warning',
    reason: 'SyncRefused',
    message,
    source: { component: 'vcm-syncer' },
    firstTimestamp: timestamp(),
    lastTimestamp: timestamp(),
    count: 1,
  });
  lastTold.set(object, { message, at: Date.now() });
}

/** For `.catch`: reports a Refusal, then passes it on so that the object is tried again. */
export function reportingRefusal(
  session: Session,
  resource: Resource,
  object: KubeObject,
): (error: unknown) => Promise<never> {
  return async (error) => {
    if (error instanceof Refusal) await warn(session, resource, object, error.message);
    throw error;
  };
}
