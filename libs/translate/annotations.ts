import { isOurKey } from './ownership.ts';
import { matchesAny, type Policy } from './policy.ts';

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
    'app-root',
    'backend-protocol',
    'cors-*',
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
