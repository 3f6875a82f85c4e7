import { z } from 'zod';
import { putCluster } from '#libs/contract/clusters';
import { role } from '#libs/contract/common';
import { putVersion } from '#libs/contract/versions';
import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { Definition, KubeObject } from '#libs/kube/objects';
import { resource, type Resource } from '#libs/kube/resources';

const VERSION = 'v1alpha1';
export const FINALIZER = `${OUR_DOMAIN}/cleanup`;

export interface Status {
  observedGeneration?: number;
  conditions?: { type: string; status: string; reason: string; message: string; lastTransitionTime: string }[];
  [field: string]: unknown;
}

export type Declaration = KubeObject & { spec?: unknown; status?: Status };

export const VIRTUAL_CLUSTERS = resource<Declaration>(`${OUR_DOMAIN}/${VERSION}`, 'VirtualCluster', 'virtualclusters');
export const CLUSTER_VERSIONS = resource<Declaration>(`${OUR_DOMAIN}/${VERSION}`, 'ClusterVersion', 'clusterversions');

export const virtualClusterSpec = putCluster
  .omit({ ttl: true })
  .extend({ kubeconfigRole: role.optional().describe('Of the kubeconfig in the Secret. By default admin') });

/** The contract's own schema, in the dialect that a CRD takes. */
function structural(schema: z.ZodType): object {
  const forKubernetes = (_key: string, node: unknown): unknown => {
    if (typeof node !== 'object' || node === null || !('type' in node || 'anyOf' in node)) return node;
    const {
      $schema: _dialect,
      propertyNames: _keys,
      default: _value,
      anyOf,
      additionalProperties,
      ...rest
    } = node as Record<string, unknown>;
    const choices = (anyOf as { type?: string }[] | undefined)?.filter(({ type }) => type !== 'null') ?? [];
    const nullable = choices.length < ((anyOf as unknown[] | undefined)?.length ?? 0) || undefined;
    if (choices.length === 1) return { ...rest, ...(forKubernetes('', choices[0]) as object), nullable };
    if (choices.length > 1) return { ...rest, nullable, 'x-kubernetes-int-or-string': true };
    return { ...rest, additionalProperties: additionalProperties || undefined };
  };
  return JSON.parse(JSON.stringify(z.toJSONSchema(schema, { io: 'input' }), forKubernetes)) as object;
}

function definition(
  { kind, plural }: Resource,
  scope: string,
  spec: object,
  columns: Record<string, string>,
): Definition {
  const printed = {
    ...columns,
    Ready: '.status.conditions[?(@.type=="Ready")].status',
    Message: '.status.conditions[?(@.type=="Ready")].message',
  };
  const properties = { spec, status: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const version = {
    name: VERSION,
    served: true,
    storage: true,
    subresources: { status: {} },
    schema: { openAPIV3Schema: { type: 'object', properties } },
    additionalPrinterColumns: [
      ...Object.entries(printed).map(([name, jsonPath]) => ({ name, jsonPath, type: 'string' })),
      { name: 'Age', jsonPath: '.metadata.creationTimestamp', type: 'date' },
    ],
  };
  const names = { kind, plural, singular: kind.toLowerCase() };
  return {
    metadata: { name: `${plural}.${OUR_DOMAIN}` },
    spec: { group: OUR_DOMAIN, scope, names, versions: [version] },
  };
}

const immutable = (field: string): object => ({
  rule: `has(self.${field}) ? has(oldSelf.${field}) && self.${field} == oldSelf.${field} : !has(oldSelf.${field})`,
  message: `${field} cannot be changed`,
});

export const definitions = (): Definition[] => [
  definition(
    VIRTUAL_CLUSTERS,
    'Namespaced',
    {
      ...structural(virtualClusterSpec),
      default: {},
      'x-kubernetes-validations': ['template', 'highAvailability', 'nodeView'].map(immutable),
    },
    { Tenant: '.status.tenant', Version: '.status.version', Phase: '.status.phase' },
  ),
  definition(CLUSTER_VERSIONS, 'Cluster', structural(putVersion), { Release: '.spec.release', Pool: '.spec.poolSize' }),
];
