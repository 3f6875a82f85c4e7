import type { Ingress } from '#libs/kube/objects';
import { ingressClassOf, translateIngress } from '#libs/translate/ingress';
import { copiedKind, copyStatusUp } from '../copied-kind.ts';
import { INGRESSES } from '../watches.ts';
import { INGRESS } from './classes.ts';

export const ingresses = copiedKind(INGRESSES, (session, enqueue) => {
  const sources = session.watch(INGRESSES);
  const enqueueAll = (): void => sources.keys().forEach((key) => enqueue(key));
  const offered = session.shared(INGRESS.offered, enqueueAll);
  const known = session.shared(INGRESS.all, enqueueAll);
  const tenants = session.watch(INGRESS.all);
  tenants.onChange(enqueueAll);
  return {
    translate(source): Ingress | undefined {
      const name = ingressClassOf(source);
      // A class of the tenant's own is served by its own controller, and one that is not offered by nobody.
      const staysInside = name && !offered.get(name) && (tenants.get(name) ?? known.get(name));
      return staysInside ? undefined : translateIngress(source, session.scope);
    },
    copyUp: (source, copy) => copyStatusUp(sources, source, copy.status),
  };
});
