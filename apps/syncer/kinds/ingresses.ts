import type { Ingress } from '#libs/kube/objects';
import { isDefaultClass } from '#libs/translate/classes';
import { hostsAdded, ingressClassOf, translateIngress } from '#libs/translate/ingress';
import { copiedKind } from '../engine/copied-kind.ts';
import type { Session } from '../engine/session.ts';
import { INGRESSES } from '../engine/watches.ts';
import { ALL_INGRESSES, holdingHosts } from '../network/hosts.ts';
import { addressReporter } from '../network/load-balancer-status.ts';
import { INGRESS } from './classes.ts';

/** A class of the tenant's own is served by its own controller, and one that is not offered by nobody. */
export function sharedIngress(session: Session, source: Ingress): Ingress | undefined {
  const name = ingressClassOf(source) ?? session.shared(INGRESS.all).values().find(isDefaultClass)?.metadata.name ?? '';
  const isKnown = session.watch(INGRESS.all).get(name) ?? session.shared(INGRESS.all).get(name);
  return isKnown && !session.shared(INGRESS.offered).get(name) ? undefined : translateIngress(source, session.scope);
}

export const ingresses = copiedKind(INGRESSES, (session, enqueue) => {
  const sources = session.watch(INGRESSES);
  const enqueueAll = (): void => sources.keys().forEach((key) => enqueue(key));
  session.shared(INGRESS.offered, enqueueAll);
  session.shared(INGRESS.all, enqueueAll);
  session.shared(ALL_INGRESSES);
  session.watch(INGRESS.all).onChange(enqueueAll);
  return {
    translate: (source) => sharedIngress(session, source),
    async guardWrite(wanted, copy, write): Promise<Ingress> {
      const written = await holdingHosts(session, hostsAdded(wanted, copy), write);
      session.shared(ALL_INGRESSES).remember(written);
      return written;
    },
    copyUp: addressReporter(sources),
  };
});
