import { hasStatus } from '#libs/kube/kube-error';
import type { KubeObject } from '#libs/kube/objects';
import type { Resource } from '#libs/kube/resources';
import { REPEAT_WARNING_MS, writeWarning } from '#libs/kube/warning';
import { tenantMessage } from '#libs/translate/messages';
import { Refusal } from '#libs/translate/refusal';
import { NotYet } from './kind.ts';
import type { Session } from './session.ts';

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
export async function warn(session: Session, resource: Resource, object: KubeObject, message: string): Promise<void> {
  const told = lastTold.get(object);
  if (told?.message === message && Date.now() - told.at < REPEAT_WARNING_MS) return;
  await writeWarning(session.tenant, resource, object, { component: 'vcm-syncer', reason: 'SyncRefused', message });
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
