import { digest, superNamespace } from '#libs/domain/names';
import { OUR_DOMAIN, ownerLabels, type Owner } from '#libs/domain/ownership';
import type { LabelSelector, Namespace } from '#libs/kube/objects';
import { originAnnotations } from './metadata.ts';
import { requirementsOf } from './selectors.ts';

export const POD_SECURITY_LABELS = { 'pod-security.kubernetes.io/enforce': 'baseline' };

/** A namespace's labels grant powers, so the tenant's go down under keys that mean nothing to anyone else. */
const escapedKey = (key: string): string => `ns.${OUR_DOMAIN}/${digest(key)}`;

export function translateNamespace({ metadata }: Namespace, owner: Owner): Namespace {
  const escaped = Object.entries(metadata.labels ?? {}).map(([key, value]) => [escapedKey(key), value] as const);
  return {
    metadata: {
      name: superNamespace(owner.clusterId, metadata.name),
      labels: { ...Object.fromEntries(escaped), ...POD_SECURITY_LABELS, ...ownerLabels(owner) },
      annotations: originAnnotations(metadata),
    },
  };
}

/** Selects the copies of the namespaces that `selector` selects in the virtual cluster, and no one else's. */
export function confineNamespaceSelector(selector: LabelSelector, owner: Owner): LabelSelector {
  const matchExpressions = requirementsOf(selector).map((each) => ({ ...each, key: escapedKey(each.key) }));
  return { matchLabels: ownerLabels(owner), matchExpressions };
}
