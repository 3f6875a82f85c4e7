import { keyOf, type ConfigMap, type Ingress, type KubeObject, type Pod } from '#libs/kube/objects';
import type { Indexer, Store } from '#libs/kube/store';
import { translateConfigMap, translateSecret } from '#libs/translate/config';
import { tlsSecretsOf } from '#libs/translate/ingress';
import { namesReferredTo, type ConfigKind } from '#libs/translate/pod/references';
import { copiedKind } from '../copied-kind.ts';
import type { Enqueue } from '../kind.ts';
import { CONFIG_MAPS, INGRESSES, SECRETS, TENANT_PODS } from '../watches.ts';

const keysIn = ({ metadata: { namespace } }: KubeObject, names: string[]): string[] =>
  names.map((name) => keyOf({ namespace, name }));

function podReferences(kind: ConfigKind): Indexer<Pod> {
  // Each change of a pod asks several times.
  const known = new WeakMap<Pod, string[]>();
  return (pod) => {
    const keys = known.get(pod) ?? keysIn(pod, namesReferredTo(pod, kind));
    known.set(pod, keys);
    return keys;
  };
}

export const configMapsOfPod = podReferences('configMap');
export const secretsOfPod = podReferences('secret');
const secretsOfIngress: Indexer<Ingress> = (ingress) => keysIn(ingress, tlsSecretsOf(ingress));

/** Queues what an object in `users` has begun or ceased to refer to, and returns a test for being referred to. */
function followUses<T extends KubeObject>(
  users: Store<T>,
  references: Indexer<T>,
  enqueue: Enqueue,
): (source: ConfigMap) => boolean {
  users.onChange((_user, { current, previous }) => {
    const [now, before] = [current ? references(current) : [], previous ? references(previous) : []];
    for (const key of now) if (!before.includes(key)) enqueue(key);
    for (const key of before) if (!now.includes(key)) enqueue(key, 'background');
  });
  return ({ metadata }) => users.keysBy(references, keyOf(metadata)).size > 0;
}

/** Only what a pod refers to leaves the virtual cluster. */
export const configMaps = copiedKind(CONFIG_MAPS, (session, enqueue) => {
  const isUsed = followUses(session.watch(TENANT_PODS), configMapsOfPod, enqueue);
  return { translate: (source) => (isUsed(source) ? translateConfigMap(source, session.scope) : undefined) };
});

export const secrets = copiedKind(SECRETS, (session, enqueue) => {
  const uses = [
    followUses(session.watch(TENANT_PODS), secretsOfPod, enqueue),
    followUses(session.watch(INGRESSES), secretsOfIngress, enqueue),
  ];
  return {
    translate: (source) => (uses.some((isUsed) => isUsed(source)) ? translateSecret(source, session.scope) : undefined),
  };
});
