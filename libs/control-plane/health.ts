import type { KubeClient } from '#libs/kube/client';
import { KubeError } from '#libs/kube/kube-error';
import { describeError } from '#libs/runtime/errors';

const HEALTH_PATH = /^\/(readyz|healthz|livez)(\?|$)/;

// After each start these sleep for a second, and then create objects that a cluster which was once ready has already.
const BOOTSTRAP_HOOKS = ['rbac/bootstrap-roles', 'scheduling/bootstrap-system-priority-classes'];

/** For a cluster that has been ready before: makes a health check pass over those hooks. Other paths stay as they are. */
export function withoutBootstrapChecks(path: string): string {
  if (!HEALTH_PATH.test(path)) return path;
  return (
    path + (path.includes('?') ? '&' : '?') + BOOTSTRAP_HOOKS.map((hook) => `exclude=poststarthook/${hook}`).join('&')
  );
}

/** Whether an API server answers, if not yet every call. */
export const answersPing = (client: KubeClient, timeoutMs = 2000): Promise<boolean> =>
  client.text('/livez/ping', { timeoutMs, signal: AbortSignal.timeout(timeoutMs) }).then(Boolean, () => false);

export async function requireApiReady(client: KubeClient, wasReady: boolean): Promise<void> {
  try {
    await client.text(wasReady ? withoutBootstrapChecks('/readyz') : '/readyz', { timeoutMs: 5000 });
  } catch (error) {
    const failing = error instanceof KubeError && error.message.match(/(?<=^\[-\])\S+/gm);
    if (failing) throw new Error(`The API server is waiting for ${failing.join(', ')}`);
    throw new Error(`The API server does not answer: ${describeError(error)}`);
  }
}
