import { systemNamespace } from '#libs/domain/names';
import { applyIfChanged } from '#libs/kube/apply-if-changed';
import { keyOf, type NetworkPolicy } from '#libs/kube/objects';
import { byNamespace } from '#libs/kube/store';
import { NAMESPACE_ANNOTATION, originOf } from '#libs/translate/metadata';
import {
  addressPeer,
  isolationPolicies,
  podsIn,
  type NetworkIsolation,
  type SystemTarget,
} from '#libs/translate/network/isolation';
import { translateNetworkPolicy } from '#libs/translate/network/network-policy';
import { DNS_SERVICE, POD_PORTS, SERVES_LABELS, SYSTEM_PORTS, type SystemService } from '#libs/translate/service';
import { copiedKind } from '../engine/copied-kind.ts';
import type { Kind } from '../engine/kind.ts';
import { asRefusal } from '../engine/refusals.ts';
import type { Session } from '../engine/session.ts';
import { UpToDate } from '../engine/up-to-date.ts';
import { HAND_WRITTEN_SLICES, NAMESPACES, NETWORK_POLICIES, TENANT_PODS } from '../engine/watches.ts';
import { outsideOf } from '../network/allowed-destinations.ts';
import { SUPER_API_ENDPOINTS } from '../network/external-ranges.ts';
import { ensureSuperNamespace } from './namespaces.ts';

/** Returns a function that gives the cluster's network isolation as it is now. */
function followIsolation(session: Session, onChange: () => void): () => NetworkIsolation {
  const { scope, cluster } = session;
  const namespace = systemNamespace(scope.clusterId);
  const slices = session.copies(HAND_WRITTEN_SLICES);
  session.shared(SUPER_API_ENDPOINTS);
  session.syncer.externalRanges.onChange(onChange, session.signal);
  slices.onChange(({ metadata }) => metadata.namespace === namespace && onChange());

  function target(name: SystemService, serviceIp: string): SystemTarget {
    const slice = slices.reflector.get(keyOf({ namespace, name }));
    const [address, port] = [slice?.endpoints?.[0]?.addresses[0], slice?.ports?.[0]?.port];
    // Only a control plane of processes has such a slice.
    const inPods = { peer: podsIn(namespace, SERVES_LABELS), port: POD_PORTS[name] };
    return {
      serviceIp,
      ports: SYSTEM_PORTS[name],
      backend: address && port ? { peer: addressPeer(address), port } : inPods,
    };
  }

  const { apiIp, dnsIp } = cluster.network;
  return () => ({ ...scope, outside: outsideOf(session), api: target('api', apiIp), dns: target('dns', dnsIp) });
}

/** The policies that keep a cluster's pods to themselves, in each namespace that has pods. Keys are namespaces. */
export const networkIsolation: Kind = {
  name: 'networkisolation',
  start(session, enqueue) {
    const pods = session.watch(TENANT_PODS);
    const copies = session.copies(NETWORK_POLICIES);
    // Every new pod asks.
    const upToDate = new UpToDate(enqueue);
    const { outdate } = upToDate;
    const isolation = followIsolation(session, () => session.watch(NAMESPACES).keys().forEach(outdate));
    copies.onChange((copy) => originOf(copy) ?? outdate(copy.metadata.annotations?.[NAMESPACE_ANNOTATION] ?? ''));

    async function reconcile(namespace: string): Promise<void> {
      if (upToDate.has(namespace) || pods.keysBy(byNamespace, namespace).size === 0) return;
      await ensureSuperNamespace(session, namespace);
      await upToDate.update(namespace, async () => {
        for (const wanted of isolationPolicies(namespace, isolation())) {
          const current = copies.reflector.get(keyOf(wanted.metadata));
          await applyIfChanged(copies.reflector, wanted, current).catch(asRefusal(session, namespace));
        }
      });
    }

    return { keys: () => session.watch(NAMESPACES).keys(), reconcile };
  },
};

export const networkPolicies = copiedKind(NETWORK_POLICIES, (session, enqueue) => {
  const sources = session.watch(NETWORK_POLICIES);
  const namespaces = session.watch(NAMESPACES);
  const enqueueAll = (): void => sources.keys().forEach((key) => enqueue(key));
  const isolation = followIsolation(session, enqueueAll);
  namespaces.onChange(({ metadata }) => metadata.name === DNS_SERVICE.namespace && enqueueAll());
  return {
    translate: (source): NetworkPolicy =>
      translateNetworkPolicy(source, isolation(), namespaces.get(DNS_SERVICE.namespace)?.metadata.labels),
  };
});
