import { parseAllDocuments } from 'yaml';
import { z } from 'zod';
import type { ObjectId } from '#libs/domain/add-ons';
import type { KubeClient } from '#libs/kube/client';
import { discover } from '#libs/kube/discovery';
import { tolerate } from '#libs/kube/kube-error';
import type { KubeObject } from '#libs/kube/objects';
import { NAMESPACES } from '#libs/kube/resources';
import { until } from '#libs/runtime/until';
import { valueOfDocument } from '#libs/runtime/yaml';

type Manifest = KubeObject & Pick<ObjectId, 'apiVersion' | 'kind'>;

const manifest = z.looseObject({
  apiVersion: z.string().regex(/^([-a-z0-9.]+\/)?\w+$/),
  kind: z.string(),
  metadata: z.looseObject({ name: z.string(), namespace: z.string().optional() }),
});

// What others need goes first, and what would stand in their way last.
const FIRST = ['Namespace', 'CustomResourceDefinition', 'ServiceAccount', 'PriorityClass'];
const rankOf = ({ kind }: Manifest): number =>
  FIRST.includes(kind) ? -1 : Number(kind.endsWith('WebhookConfiguration'));

/** The objects in the order to apply them. */
export function parseManifests(text: string): Manifest[] {
  const objects = parseAllDocuments(text, {
    version: '1.1',
    customTags: (tags) => tags.filter((tag) => typeof tag === 'string' || !tag.tag.endsWith('timestamp')),
  }).flatMap((document, index) => {
    const value = valueOfDocument(document) as { kind?: string; items?: unknown[] } | null;
    const parsed = z.array(manifest).safeParse(value === null ? [] : value.kind === 'List' ? value.items : [value]);
    if (!parsed.success)
      throw new Error(`document ${index + 1} is no Kubernetes object with an apiVersion, a kind and a name`);
    return parsed.data;
  });
  return objects.sort((one, other) => rankOf(one) - rankOf(other));
}

export const idOf = ({ apiVersion, kind, metadata }: Manifest, namespace: string): ObjectId => ({
  apiVersion,
  kind,
  name: metadata.name,
  namespace: metadata.namespace ?? namespace,
});

export async function applyManifests(tenant: KubeClient, objects: Manifest[], namespace: string): Promise<void> {
  const known = new Map<string, Awaited<ReturnType<typeof discover>>>();
  await tenant.create(NAMESPACES, { metadata: { name: namespace } }).catch(tolerate(409));
  for (const object of objects) {
    const { apiVersion, kind, metadata } = object;
    const type = `${kind} of ${apiVersion}`;
    // Its definition may have been applied a moment ago.
    const resource =
      known.get(type) ??
      (await until(`the kind ${type}`, () => discover(tenant, apiVersion, kind), { timeoutMs: 5000 }));
    known.set(type, resource);
    await tenant.apply(resource, {
      ...object,
      metadata: { ...metadata, namespace: resource.namespaced ? (metadata.namespace ?? namespace) : undefined },
    });
  }
}

// Deleting these would take tenants' data with them.
const KEPT = ['Namespace', 'CustomResourceDefinition', 'PersistentVolumeClaim'];

/** Deletes what was applied `before` and is not among those `now`, under any version of its API. */
export async function prune(tenant: KubeClient, before: ObjectId[], now: ObjectId[]): Promise<void> {
  for (const old of before.filter(({ kind }) => !KEPT.includes(kind)).reverse()) {
    const resource = await discover(tenant, old.apiVersion, old.kind);
    const isSame = ({ apiVersion, kind, name, namespace }: ObjectId): boolean =>
      kind === old.kind &&
      name === old.name &&
      groupOf(apiVersion) === groupOf(old.apiVersion) &&
      (namespace === old.namespace || !resource?.namespaced);
    if (!resource || now.some(isSame)) continue;
    await tenant.delete(
      resource,
      { name: old.name, namespace: resource.namespaced ? old.namespace : undefined },
      { propagationPolicy: 'Background' },
    );
  }
}

const groupOf = (apiVersion: string): string => apiVersion.replace(/[^/]*$/, '');
