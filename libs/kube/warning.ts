import { hash } from 'node:crypto';
import type { KubeClient } from './client.ts';
import { tolerate } from './kube-error.ts';
import { timestamp, type KubeObject } from './objects.ts';
import { EVENTS, type Resource } from './resources.ts';

/** An API server drops an event after an hour, so one that still holds is written again. */
export const REPEAT_WARNING_MS = 30 * 60_000;

export interface Warning {
  component: string;
  reason: string;
  message: string;
}

/** Writes a warning event about an object. The same warning is always the same event. A namespace that is going takes none. */
export async function writeWarning(
  client: KubeClient,
  { apiVersion, kind }: Resource,
  { metadata: { name, namespace, uid } }: KubeObject,
  { component, reason, message }: Warning,
): Promise<void> {
  await client
    .replace(EVENTS, {
      metadata: { name: `vcm.${hash('sha256', `${uid} ${message}`).slice(0, 25)}`, namespace: namespace ?? 'default' },
      involvedObject: { apiVersion, kind, name, namespace, uid },
      type: 'Warning',
      reason,
      message,
      source: { component },
      firstTimestamp: timestamp(),
      lastTimestamp: timestamp(),
      count: 1,
    })
    .catch(tolerate(403, 404));
}
