import type { Scope } from '#libs/domain/policy';
import { keyOf, type ConfigMap, type Ingress, type KubeObject, type Pod } from '#libs/kube/objects';
import type { Indexer, Store } from '#libs/kube/store';
import { translateConfigMap, translateSecret } from '#libs/translate/config';
import { tlsSecretsOf } from '#libs/translate/ingress';
import { namesReferredTo, type ConfigKind } from '#libs/translate/pod/references';
import { isShared, isUnlisted, keysReferredTo, onceListed } from '../custom/uses.ts';
import { copiedKind, type CopyRules } from '../engine/copied-kind.ts';
import type { Enqueue } from '../engine/kind.ts';
import type { Session } from '../engine/session.ts';
import { CONFIG_MAPS, INGRESSES, SECRETS, TENANT_PODS, type Watch } from '../engine/watches.ts';

const keysIn = ({ metadata: { namespace } }: KubeObject, names: string[]): string[] =>
  names.map((name) => keyOf({ namespace, name }));

function podReferences(kind: ConfigKind): Indexer<Pod> {
  // Each change of a pod asks several times.
  const known = new WeakMap<Pod, string[]>();
  return (pod) => known.getOrInsertComputed(pod, () => keysIn(pod, namesReferredTo(pod, kind)));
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

/** The rules for a kind of which only what something refers to leaves the virtual cluster. */
function whileUsed<T extends ConfigMap>(
  session: Session,
  enqueue: Enqueue,
  { watch, meaning, translate }: { watch: Watch<T>; meaning: ConfigKind; translate: (source: T, scope: Scope) => T },
  builtInUses: ((source: ConfigMap) => boolean)[],
): CopyRules<T> {
  const { customKinds, lacksCustomKinds } = session.cluster;
  const customUses = customKinds.map((kind) => {
    const isUsed = followUses(session.watch(kind.watch), keysReferredTo(kind, meaning), enqueue);
    onceListed(session, kind, () =>
      session
        .watch(watch)
        .keys()
        .forEach((key) => enqueue(key, 'background')),
    );
    return (source: ConfigMap): boolean => isShared(session, kind) && isUsed(source);
  });
  const isUsed = (source: T): boolean => [...builtInUses, ...customUses].some((uses) => uses(source));
  return {
    holds: (_key, source) =>
      source !== undefined &&
      (lacksCustomKinds || customKinds.some((kind) => isUnlisted(session, kind))) &&
      !isUsed(source),
    translate: (source) => (isUsed(source) ? translate(source, session.scope) : undefined),
  };
}

export const configMaps = copiedKind(CONFIG_MAPS, (session, enqueue) =>
  whileUsed(session, enqueue, { watch: CONFIG_MAPS, meaning: 'configMap', translate: translateConfigMap }, [
    followUses(session.watch(TENANT_PODS), configMapsOfPod, enqueue),
  ]),
);

export const secrets = copiedKind(SECRETS, (session, enqueue) =>
  whileUsed(session, enqueue, { watch: SECRETS, meaning: 'secret', translate: translateSecret }, [
    followUses(session.watch(TENANT_PODS), secretsOfPod, enqueue),
    followUses(session.watch(INGRESSES), secretsOfIngress, enqueue),
  ]),
);
