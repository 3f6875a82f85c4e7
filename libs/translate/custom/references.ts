import type { CustomResource } from '#libs/contract/custom-resources';
import type { KubeObject } from '#libs/kube/objects';

export type CustomObject = KubeObject & { status?: object };

export type Meaning =
  | 'producedSecret'
  | 'secret'
  | 'configMap'
  | 'namespace'
  | 'namespaceSelector'
  | 'unknownNamespace'
  | 'host'
  | 'pod'
  | 'labels'
  | 'annotations';

export type Rewrite = (meaning: Meaning, value: unknown, path: string) => unknown;

const NAMED: [RegExp, Meaning][] = [
  [/secret(Names?|(Key)?Refs?\.name)$/i, 'secret'],
  [/configMap(Names?|(Key)?Refs?\.name)$/i, 'configMap'],
  [/^spec\.(hostnames|dnsNames)$/, 'host'],
  [
    /(containers|pod(Template|Spec)\w*|node(Name|Selector)|affinity|tolerations|host(Path|Network)|runtimeClassName)$/i,
    'pod',
  ],
  [/namespaces?$/i, 'namespace'],
  [/namespaceSelector$/i, 'namespaceSelector'],
  [/namespace[^.]*$/i, 'unknownNamespace'],
  [/(?<!match)labels$/i, 'labels'],
  [/annotations$/i, 'annotations'],
];

/** From the rule, or else from Kubernetes' naming conventions. */
function meaningOf(path: string, rule: CustomResource): Meaning | undefined {
  if (rule.producedSecrets.includes(path)) return 'producedSecret';
  if (rule.secrets.includes(path)) return 'secret';
  if (rule.configMaps.includes(path)) return 'configMap';
  if (rule.hosts.includes(path)) return 'host';
  const meaning = NAMED.find(([pattern]) => pattern.test(path))?.[1];
  return meaning === 'pod' && rule.podFields.some((field) => `${path}.`.startsWith(`${field}.`)) ? undefined : meaning;
}

/** All of an object but its metadata and status, with each reference as `rewrite` gives it. */
export function withReferences(object: CustomObject, rule: CustomResource, rewrite: Rewrite): object {
  const visit = (value: unknown, path: string): unknown => {
    if (Array.isArray(value)) return value.map((item: unknown) => visit(item, path));
    const meaning = value !== null && meaningOf(path, rule);
    // To many operators, an empty namespace is all of them.
    if (meaning && (value !== '' || /namespace/i.test(meaning))) return rewrite(meaning, value, path);
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, field]) => [key, visit(field, path ? `${path}.${key}` : key)]),
    );
  };
  const { apiVersion: _version, kind: _kind, metadata: _metadata, status: _status, ...content } = object;
  return visit(content, '') as object;
}

export function namesIn(object: CustomObject, rule: CustomResource, wanted: Meaning): string[] {
  const names = new Set<string>();
  withReferences(object, rule, (meaning, value) => meaning === wanted && typeof value === 'string' && names.add(value));
  return [...names];
}
