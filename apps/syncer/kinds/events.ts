import { clusterIdIn } from '#libs/domain/names';
import { isOwnedBy } from '#libs/domain/ownership';
import { tolerate } from '#libs/kube/kube-error';
import { keyOf, type Event, type KubeObject } from '#libs/kube/objects';
import { EVENTS } from '#libs/kube/resources';
import { tenantEvent, withoutRealNodes } from '#libs/translate/event';
import { originOf, originUid } from '#libs/translate/metadata';
import type { Kind } from '../engine/kind.ts';
import { CLAIMS, INGRESSES, POD_COPIES, SERVICES, type Watch } from '../engine/watches.ts';
import { nodeHider } from './node-view.ts';

const MOST_WAITING = 10_000;
// An event comes with a change of its pod, which someone is waiting for, and so goes first.
const YIELD_MS = 40;

const SUPER_EVENTS: Watch<Event> = {
  resource: EVENTS,
  passing: true,
  clusterOf: ({ metadata }) => clusterIdIn(metadata.namespace ?? ''),
};

/** Passes events about copies up as they happen. None is kept once it is passed on. */
export const events: Kind = {
  name: 'events',
  start(session, enqueue) {
    const subjects: Record<string, { get: (key: string) => KubeObject | undefined } | undefined> = {
      Pod: session.copies(POD_COPIES).reflector,
      Service: session.copies(SERVICES).reflector,
      PersistentVolumeClaim: session.copies(CLAIMS).reflector,
      Ingress: session.copies(INGRESSES).reflector,
    };
    const hideNodes = nodeHider(session);
    const waiting = new Map<string, Event>();
    session.copies(SUPER_EVENTS).onChange((event) => {
      if (waiting.size >= MOST_WAITING) return;
      waiting.set(keyOf(event.metadata), event);
      setTimeout(enqueue, YIELD_MS, keyOf(event.metadata), 'background').unref();
    });

    function translate(event: Event): Event | undefined {
      const { kind = '', namespace, name = '', uid } = event.involvedObject;
      const copy = Object.hasOwn(subjects, kind) ? subjects[kind]?.get(keyOf({ namespace, name })) : undefined;
      const origin =
        copy && isOwnedBy(copy, session.scope) && copy.metadata.uid === (uid ?? copy.metadata.uid) && originOf(copy);
      return origin
        ? tenantEvent(
            hideNodes ? withoutRealNodes(event, hideNodes) : event,
            { metadata: { ...origin, uid: originUid(copy) } },
            session.scope.clusterId,
          )
        : undefined;
    }

    async function reconcile(key: string): Promise<void> {
      const event = waiting.get(key);
      const translated = event && translate(event);
      // A PUT creates an event or updates it. One that the virtual cluster will not take is not worth another try.
      if (translated) await session.tenant.replace(EVENTS, translated).catch(tolerate(400, 403, 404, 422));
      if (waiting.get(key) === event) waiting.delete(key);
    }

    return { keys: () => waiting.keys(), reconcile };
  },
};
