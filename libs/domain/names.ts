import { hash } from 'node:crypto';

const LONGEST_LABEL = 63;

/** 100 bits of SHA-256: short enough for a name, and too long for a tenant to find two inputs that share it. */
export const digest = (text: string): string => hash('sha256', text).slice(0, 25);

/** The super namespace for a cluster's own Services. Cluster ids are all of one length and have no hyphen. */
export const systemNamespace = (clusterId: string): string => `vc-${clusterId}`;

/** No namespace starts with a hyphen, so a shortened name, marked by a second one, never equals a whole one. */
export function superNamespace(clusterId: string, namespace: string): string {
  const whole = `${systemNamespace(clusterId)}-${namespace}`;
  if (whole.length <= LONGEST_LABEL) return whole;
  const suffix = `-${digest(namespace)}`;
  return `${systemNamespace(clusterId)}--${namespace}`.slice(0, LONGEST_LABEL - suffix.length) + suffix;
}

/** The id in a super namespace's name. That is a hint for routing, and no proof of ownership. */
export const clusterIdIn = (namespace: string): string | undefined => /^vc-([a-z0-9]+)(?:-|$)/.exec(namespace)?.[1];

const LONGEST_NAME = 253;

/**
 * The name of a ConfigMap's, Secret's or EndpointSlice's copy. Every reference gets the prefix too, so a tenant can
 * never mount or overwrite what the super cluster's own controllers put in its namespaces.
 */
export function copyName(name: string): string {
  const whole = `vcm.${name}`;
  if (whole.length <= LONGEST_NAME) return whole;
  return `vcm-${digest(name)}.${name}`.slice(0, LONGEST_NAME).replace(/[.-]+$/, '');
}

export const tokenSecretName = (podUid: string): string => `vcm-token-${podUid}`;
