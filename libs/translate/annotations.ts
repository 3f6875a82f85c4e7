import { isOurKey } from '#libs/domain/ownership';
import { matchesAny, type Policy } from '#libs/domain/policy';
import type { KubeObject } from '#libs/kube/objects';
import { Refusal } from './refusal.ts';

// Annotations steer network plugins, clouds and ingress controllers in ways that no list of bad ones could cover.
const HARMLESS = [
  'prometheus.io/*',
  'kubectl.kubernetes.io/default-container',
  'container.apparmor.security.beta.kubernetes.io/*',
  'cluster-autoscaler.kubernetes.io/safe-to-evict',
  'service.kubernetes.io/topology-mode',
  'kubernetes.io/tls-acme',
  ...[
    'affinity',
    'affinity-mode',
    'allowlist-source-range',
    'app-root',
    'backend-protocol',
    'cors-*',
    'denylist-source-range',
    'enable-cors',
    'force-ssl-redirect',
    'limit-connections',
    'limit-rpm',
    'limit-rps',
    'proxy-body-size',
    'proxy-buffering',
    'proxy-connect-timeout',
    'proxy-read-timeout',
    'proxy-send-timeout',
    'rewrite-target',
    'session-cookie-*',
    'ssl-redirect',
    'use-regex',
    'whitelist-source-range',
  ].map((name) => `nginx.ingress.kubernetes.io/${name}`),
];

/** A key without a prefix is private to its user, by Kubernetes' own convention. */
export function mayGoDown(key: string, policy: Policy): boolean {
  return (
    !key.includes('/') || matchesAny(HARMLESS, key) || (matchesAny(policy.allowedAnnotations, key) && !isOurKey(key))
  );
}

const RESTRICTING =
  /\/(.*-)?(auth|internal)\b|middlewares|scheme$|source-ranges?$|inbound-cidrs|gke\.io\/load-balancer-type/;

/** Without such an annotation, what its author meant to be closed would be open to all. */
export function requireProtection({ metadata }: KubeObject, policy: Policy): void {
  const lost = Object.keys(metadata.annotations ?? {}).find((key) => RESTRICTING.test(key) && !mayGoDown(key, policy));
  if (!lost) return;
  throw new Refusal(
    `The shared cluster does not take the annotation ${lost}, and without it this would be open to all. Ask the operator to allow it.`,
  );
}
