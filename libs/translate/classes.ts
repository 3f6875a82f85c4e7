import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { KubeObject } from '#libs/kube/objects';
import { pickKeys } from './metadata.ts';

/** The operator sets this on a class in the super cluster, to `true` or `false`. */
export const OFFERED_LABEL = `${OUR_DOMAIN}/offered`;

/** Marks what the syncer put into a virtual cluster, and will take out again. */
export const MIRRORED_ANNOTATION = `${OUR_DOMAIN}/mirrored`;
export const MIRRORED = { [MIRRORED_ANNOTATION]: 'true' };

export const isMirrored = ({ metadata }: KubeObject): boolean => metadata.annotations?.[MIRRORED_ANNOTATION] === 'true';

export function isOffered({ metadata }: KubeObject, byDefault: boolean): boolean {
  return (metadata.labels?.[OFFERED_LABEL] ?? String(byDefault)) === 'true';
}

const SUPER_DEFAULT_ANNOTATION = `${OUR_DOMAIN}/default-in-super-cluster`;

const marksDefault = (key: string): boolean => key.endsWith('.kubernetes.io/is-default-class');

export const isDefaultClass = ({ metadata }: KubeObject): boolean =>
  Object.values(pickKeys(metadata.annotations, marksDefault)).includes('true');

/** A class as tenants see it: without the parameters, which name the operator's secrets and servers. */
export function tenantClass(
  source: KubeObject & { parameters?: unknown; spec?: { parameters?: unknown } },
  mirror?: KubeObject,
): KubeObject {
  // Which class is the default is the tenant's to change.
  const sent = mirror?.metadata.annotations?.[SUPER_DEFAULT_ANNOTATION];
  const isEdited = mirror && sent !== String(isDefaultClass(mirror));
  const record = { [SUPER_DEFAULT_ANNOTATION]: isEdited ? (sent ?? '') : String(isDefaultClass(source)) };
  const { metadata, parameters: _hidden, spec, ...rest } = source;
  return {
    ...rest,
    ...(spec && { spec: { ...spec, parameters: undefined } }),
    metadata: {
      name: metadata.name,
      annotations: {
        ...pickKeys((isEdited ? mirror : source).metadata.annotations, marksDefault),
        ...record,
        ...MIRRORED,
      },
    },
  };
}

/** A class for a nodeless cluster. The super cluster still applies what is left out here. */
export const withoutNodeLabels = (source: KubeObject): KubeObject =>
  Object.assign({}, source, { scheduling: undefined, allowedTopologies: undefined });
