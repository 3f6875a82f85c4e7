import { digest } from '#libs/domain/names';
import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { Labels, Pod, PodSpec } from '#libs/kube/objects';
import { NAME_ANNOTATION, NAMESPACE_ANNOTATION, UID_ANNOTATION } from '../metadata.ts';
import { SOLE_NODE } from '../nodeless.ts';
import { containersOf, type PodStep } from './step.ts';

const IDENTITY: Record<string, string | undefined> = {
  'metadata.name': NAME_ANNOTATION,
  'metadata.namespace': NAMESPACE_ANNOTATION,
  'metadata.uid': UID_ANNOTATION,
};

const OF_SOLE_NODE: Record<string, string | undefined> = {
  'spec.nodeName': SOLE_NODE.name,
  'status.hostIP': SOLE_NODE.address,
  'status.hostIPs': SOLE_NODE.address,
};

const ESCAPES: Labels = {
  '\x07': 'a',
  '\b': 'b',
  '\f': 'f',
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\v': 'v',
  '"': '"',
  '\\': '\\',
};

/** Go's `%q`, in which the kubelet writes the values of labels and annotations. */
export function goQuote(text: string): string {
  const escaped = text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const [letter, width] = code < 0x80 ? ['x', 2] : code < 0x1_0000 ? ['u', 4] : ['U', 8];
    return `\\${ESCAPES[character] ?? letter + code.toString(16).padStart(width, '0')}`;
  });
  return `"${escaped}"`;
}

const asFile = (map: Labels = {}): string =>
  Object.keys(map)
    .sort()
    .map((key) => `${key}=${goQuote(map[key] ?? '')}`)
    .join('\n');

/** The tenant's value of a field, or undefined where the copy's is the same. */
function tenantValue({ metadata, spec }: Pod, path: string): string | undefined {
  if (path === 'spec.serviceAccountName') return spec.serviceAccountName ?? '';
  const [, field, key] = /^metadata\.(labels|annotations)(?:\['(.*)'\])?$/.exec(path) ?? [];
  if (!field) return undefined;
  const map = metadata[field as 'labels' | 'annotations'] ?? {};
  return key === undefined ? asFile(map) : Object.hasOwn(map, key) ? map[key] : '';
}

function fieldSelectorsIn(spec: PodSpec): { fieldPath: string }[] {
  const files = (spec.volumes ?? [])
    .flatMap((volume) => [volume, ...(volume.projected?.sources ?? [])])
    .flatMap(({ downwardAPI }) => downwardAPI?.items ?? []);
  const variables = containersOf(spec).flatMap(({ env = [] }) => env.flatMap(({ valueFrom }) => valueFrom ?? []));
  return [...files, ...variables].flatMap(({ fieldRef }) => fieldRef ?? []);
}

/** The copy carries the tenant's values in annotations of ours. They follow edits, as the fields themselves would. */
export const withTenantFields: PodStep = ({ metadata, spec }, source, { nodeView }) => {
  for (const selector of fieldSelectorsIn(spec)) {
    const value =
      (nodeView === 'nodeless' ? OF_SOLE_NODE[selector.fieldPath] : undefined) ??
      tenantValue(source, selector.fieldPath);
    let annotation = IDENTITY[selector.fieldPath];
    if (value !== undefined) {
      annotation = `${OUR_DOMAIN}/field-${digest(selector.fieldPath)}`;
      (metadata.annotations ??= {})[annotation] = value;
    }
    if (annotation) selector.fieldPath = `metadata.annotations['${annotation}']`;
  }
};
