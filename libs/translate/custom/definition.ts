import type { Definition } from '#libs/kube/objects';
import { MIRRORED } from '../classes.ts';
import { pickKeys } from '../metadata.ts';

// Other versions would need the operator's conversion webhook.
const storedVersionsOf = ({ spec }: Definition): Definition['spec']['versions'] =>
  spec.versions.filter(({ storage }) => storage);

export function resourceOf(definition: Definition): { apiVersion: string; kind: string; plural: string } {
  const { group, names } = definition.spec;
  return { apiVersion: `${group}/${storedVersionsOf(definition)[0]?.name}`, kind: names.kind, plural: names.plural };
}

/** The definition as a virtual cluster gets it. It keeps the versions that `mirror` has stored objects in. */
export function tenantDefinition(definition: Definition, mirror?: Definition): Definition {
  const { metadata, spec } = definition;
  const current = storedVersionsOf(definition);
  const former = (mirror?.spec.versions ?? [])
    .filter(({ name }) => name !== current[0]?.name)
    .map((version) => ({ ...version, storage: false }));
  const annotations = { ...pickKeys(metadata.annotations, (key) => key === 'api-approved.kubernetes.io'), ...MIRRORED };
  return {
    metadata: { name: metadata.name, annotations },
    spec: { ...spec, conversion: undefined, versions: [...current, ...former] },
  };
}
