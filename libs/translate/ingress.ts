import { copyName } from '#libs/domain/names';
import type { Scope } from '#libs/domain/policy';
import type { Ingress } from '#libs/kube/objects';
import { requireProtection } from './annotations.ts';
import { copyMetadata } from './metadata.ts';
import { Refusal } from './refusal.ts';

export const tlsSecretsOf = ({ spec }: Ingress): string[] => (spec.tls ?? []).flatMap((tls) => tls.secretName ?? []);

export const ingressClassOf = ({ metadata, spec }: Ingress): string | undefined =>
  spec.ingressClassName ?? metadata.annotations?.['kubernetes.io/ingress.class'];

export const hostsOf = ({ spec }: Ingress): string[] => [
  ...new Set([
    ...(spec.rules ?? []).flatMap(({ host }) => host ?? []),
    ...(spec.tls ?? []).flatMap(({ hosts = [] }) => hosts),
  ]),
];

export function hostsAdded(ingress: Ingress, before: Ingress | null | undefined): string[] {
  const had = before ? hostsOf(before) : [];
  return hostsOf(ingress).filter((host) => !had.includes(host));
}

/** Some controllers make a default backend the catch-all of every host. As a path, it catches only this Ingress's. */
function fallbackRules({
  spec: { defaultBackend: backend, rules = [] },
}: Ingress): NonNullable<Ingress['spec']['rules']> {
  const caught = new Set(
    rules
      .filter(({ http }) => http?.paths.some(({ path = '/', pathType }) => path === '/' && pathType !== 'Exact'))
      .map(({ host }) => host),
  );
  const hosts = new Set(rules.map(({ host }) => host)).difference(caught);
  return backend
    ? [...hosts].map((host) => ({ host, http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }))
    : [];
}

export function translateIngress(source: Ingress, scope: Scope): Ingress {
  const { spec } = source;
  const paths = (spec.rules ?? []).flatMap((rule) => rule.http?.paths ?? []);
  if ([spec.defaultBackend, ...paths.map(({ backend }) => backend)].some((backend) => backend?.resource)) {
    throw new Refusal('A backend must be a Service: the shared ingress controller cannot see your custom resources.');
  }
  if (!spec.rules?.length || spec.rules.some(({ host }) => !host)) {
    throw new Refusal("Name a host in every rule: without one, the Ingress would take other tenants' requests.");
  }
  requireProtection(source, scope.policy);
  return {
    metadata: copyMetadata(source.metadata, scope),
    spec: {
      ...spec,
      defaultBackend: undefined,
      rules: [...spec.rules, ...fallbackRules(source)],
      ingressClassName: ingressClassOf(source),
      tls: spec.tls?.map((tls) => ({ ...tls, secretName: tls.secretName && copyName(tls.secretName) })),
    },
  };
}
