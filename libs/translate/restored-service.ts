import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { Service } from '#libs/kube/objects';

/** On a Service that a restore has stored as an ExternalName, until it is given an address. */
export const RESTORED_AS = `${OUR_DOMAIN}/restored-as`;

export interface RestoredAs {
  type: string;
  internalTrafficPolicy?: string;
  /** What it had, and gets again if nobody has taken it. */
  former?: { clusterIP: string; nodePorts: number[] };
}

export const isPlaceholder = ({ metadata, spec }: Service): boolean =>
  spec.type === 'ExternalName' && metadata.annotations?.[RESTORED_AS] !== undefined;

/** The forms to try for a placeholder, best first. */
export function restoredForms({ metadata, spec }: Service): Service[] {
  const { [RESTORED_AS]: text = '', ...annotations } = metadata.annotations ?? {};
  const { type, internalTrafficPolicy, former } = JSON.parse(text) as RestoredAs;
  const formOf = (clusterIP?: string, nodePorts: number[] = []): Service => ({
    metadata: { ...metadata, annotations },
    spec: {
      ...spec,
      type,
      internalTrafficPolicy,
      externalName: undefined,
      clusterIP,
      ports: spec.ports?.map((port, index) => ({ ...port, nodePort: nodePorts[index] || undefined })),
    },
  });
  return [
    ...(former ? [formOf(former.clusterIP, former.nodePorts), formOf(undefined, former.nodePorts)] : []),
    formOf(),
  ];
}
