import { setTimeout as sleep } from 'node:timers/promises';
import { keyOf } from '#libs/kube/objects';
import { NAMESPACES as NAMESPACE_RESOURCE } from '#libs/kube/resources';
import { describeError } from '#libs/runtime/errors';
import { retry } from '#libs/runtime/retry';
import { originUid } from '#libs/translate/metadata';
import { customDefinitions } from '../custom/kinds.ts';
import { classKinds } from '../kinds/classes.ts';
import { fixtures } from '../kinds/fixtures.ts';
import { namespaceMap } from '../kinds/namespace-map.ts';
import { namespaces } from '../kinds/namespaces.ts';
import { nodes } from '../kinds/nodes.ts';
import { wasStoppedBySleep } from '../kinds/pods/after-sleep.ts';
import { pods } from '../kinds/pods/pods.ts';
import { restoredServices } from '../kinds/restored-services.ts';
import type { ClusterSession } from './cluster-session.ts';
import type { Kind } from './kind.ts';
import { NAMESPACES, TENANT_PODS } from './watches.ts';

const REPAIR_EVERY_MS = 5 * 60_000;
const PATIENCE_MS = 10_000;
const CONVERGE_EARLY_FOR_MS = 3000;

/** An etcd that lost its data looks like a cluster whose tenant deleted everything, volumes included. */
async function requireSameData(session: ClusterSession): Promise<void> {
  const name = 'kube-system';
  const copy = session.copies(NAMESPACES).of(name);
  const live = (await session.tenant.get(NAMESPACE_RESOURCE, { name }))?.metadata.uid;
  if (!live) throw new Error(`The API server has not made ${name} yet`);
  if (!copy || originUid(copy) === live) return void (session.dataUid = live);
  throw new Error(
    "The cluster's etcd is not the one that its pods and volumes belong to, so they are left untouched. " +
      'Put its data back, restore a snapshot, or delete the cluster.',
  );
}

async function convergeAll(session: ClusterSession, kinds: Kind[]): Promise<void> {
  await Promise.all(kinds.flatMap((kind) => session.keysOf(kind).map((key) => session.converge(kind, key))));
}

/** Work that the first call should find done. The queue does whatever this does not. */
async function convergeEarly(session: ClusterSession, kind: Kind, keys: string[]): Promise<void> {
  const remaining = keys.values();
  const work = async (): Promise<void> => {
    for (const key of remaining) await session.converge(kind, key).catch(() => undefined);
  };
  await Promise.race([
    Promise.all(Array.from({ length: 8 }, work)),
    sleep(CONVERGE_EARLY_FOR_MS, undefined, { ref: false }),
  ]);
}

function stoppedPods(session: ClusterSession): string[] {
  const stopped = session
    .watch(TENANT_PODS)
    .values()
    .filter((pod) => wasStoppedBySleep(session, pod));
  return stopped.map(({ metadata }) => keyOf(metadata)).toArray();
}

/** Resolves once the cluster is usable and being synced. Until then, `onDelay` hears what is in the way. */
export async function bringUp(session: ClusterSession, onDelay: (cause: string) => void): Promise<void> {
  const { signal } = session;
  const persist = (what: string, step: () => unknown): Promise<unknown> =>
    retry(step, {
      delayMs({ error, elapsedMs }) {
        signal.throwIfAborted();
        if (elapsedMs < PATIENCE_MS) return 25;
        onDelay(`Timed out waiting for ${what}: ${describeError(error)}`);
        return 2000;
      },
      signal,
    });
  await persist('both clusters to be listed', () => session.requireSynced());
  await persist("the cluster's data to be recognized", () => requireSameData(session));
  session.scan();
  const repairs = setInterval(() => session.scan(), REPAIR_EVERY_MS).unref();
  signal.addEventListener('abort', () => clearInterval(repairs));
  await Promise.all([
    persist("the cluster's own Services and roles", () => convergeAll(session, [fixtures])),
    persist('the super namespace of default', () => session.converge(namespaces, 'default')),
    convergeEarly(session, pods, stoppedPods(session)),
    convergeEarly(session, restoredServices, session.keysOf(restoredServices)),
    // The queue goes on trying these, and a cluster is usable without them.
    convergeAll(session, [namespaces, nodes, customDefinitions, ...classKinds]).catch(() => undefined),
  ]);
  await convergeAll(session, [namespaceMap]).catch(() => undefined);
}
