import { applyIfChanged } from '#libs/kube/apply-if-changed';
import { keyOf, refOf, type Pod } from '#libs/kube/objects';
import { byNamespace } from '#libs/kube/store';
import { withoutContent } from '#libs/translate/config';
import { NAMESPACE_ANNOTATION } from '#libs/translate/metadata';
import { linksNameOf } from '#libs/translate/pod/references';
import { API_LINKS, linksConfigMap, SERVICE_LINKS } from '#libs/translate/service-links';
import type { Kind } from '../engine/kind.ts';
import { asRefusal } from '../engine/refusals.ts';
import { UpToDate } from '../engine/up-to-date.ts';
import { CONFIG_MAPS, SERVICES, TENANT_PODS } from '../engine/watches.ts';
import { ensureSuperNamespace } from './namespaces.ts';

const linksOfPod = (pod: Pod): string[] => [keyOf({ namespace: pod.metadata.namespace, name: linksNameOf(pod) })];

/** The ConfigMaps that hold Service variables, in each namespace that has pods. Keys are `namespace/name`. */
export const serviceLinks: Kind = {
  name: 'service-links',
  start(session, enqueue) {
    const services = session.watch(SERVICES);
    const pods = session.watch(TENANT_PODS);
    const copies = session.copies(CONFIG_MAPS);
    // Every new pod asks, and the answer grows with the number of Services.
    const upToDate = new UpToDate(enqueue);
    const { outdate } = upToDate;
    services.onChange(({ metadata: { namespace } }) => outdate(keyOf({ namespace, name: SERVICE_LINKS })));
    copies.onChange(({ metadata: { name, annotations } }) => {
      if (name === SERVICE_LINKS || name === API_LINKS)
        outdate(keyOf({ namespace: annotations?.[NAMESPACE_ANNOTATION], name }));
    });

    async function reconcile(key: string): Promise<void> {
      if (upToDate.has(key) || pods.keysBy(linksOfPod, key).size === 0) return;
      const { namespace = '', name } = refOf(key);
      await ensureSuperNamespace(session, namespace);
      await upToDate.update(key, async () => {
        const links = linksConfigMap(
          { namespace, name },
          services.by(byNamespace, namespace),
          session.cluster.network.apiIp,
          session.scope,
        );
        const current = copies.reflector.get(keyOf(links.metadata));
        await applyIfChanged(copies.reflector, withoutContent(links), current, () => links).catch(
          asRefusal(session, namespace),
        );
      });
    }

    return { keys: () => pods.values().flatMap(linksOfPod), reconcile };
  },
};
