import { copyName } from '#libs/domain/names';
import type { Pod, PodSpec, PodVolume } from '#libs/kube/objects';
import { API_LINKS, SERVICE_LINKS } from '../service-links.ts';
import { containersOf, type PodStep } from './step.ts';

export type ConfigKind = 'configMap' | 'secret';

interface Reference {
  kind: ConfigKind;
  name: string;
  rename: (name: string) => void;
}

function reference<Key extends string>(
  kind: ConfigKind,
  holder: { [key in Key]?: string } | undefined,
  key: Key,
): Reference[] {
  const name = holder?.[key];
  return holder && name ? [{ kind, name, rename: (renamed) => void (holder[key] = renamed) }] : [];
}

/** Every place where a pod names a ConfigMap or a Secret, among the volume types that it may use. */
function referencesIn(spec: PodSpec): Reference[] {
  const configMap = (holder?: { name?: string }): Reference[] => reference('configMap', holder, 'name');
  const secret = (holder?: { name?: string }): Reference[] => reference('secret', holder, 'name');
  const fromContainers = containersOf(spec).flatMap(({ env = [], envFrom = [] }) => [
    ...env.flatMap(({ valueFrom }) => [...configMap(valueFrom?.configMapKeyRef), ...secret(valueFrom?.secretKeyRef)]),
    ...envFrom.flatMap((source) => [...configMap(source.configMapRef), ...secret(source.secretRef)]),
  ]);
  const fromVolumes = (spec.volumes ?? []).flatMap((volume) => [
    ...configMap(volume.configMap),
    ...reference('secret', volume.secret, 'secretName'),
    ...secret(volume.csi?.nodePublishSecretRef),
    ...(volume.projected?.sources ?? []).flatMap((source) => [
      ...configMap(source.configMap),
      ...secret(source.secret),
    ]),
  ]);
  return [...fromContainers, ...fromVolumes, ...(spec.imagePullSecrets ?? []).flatMap(secret)];
}

export function namesReferredTo(pod: Pod, kind: ConfigKind): string[] {
  return [...new Set(referencesIn(pod.spec).flatMap((each) => (each.kind === kind ? [each.name] : [])))];
}

export const withCopiedConfig: PodStep = ({ spec }) => {
  for (const { name, rename } of referencesIn(spec)) rename(copyName(name));
};

export const linksNameOf = ({ spec }: Pod): string => (spec.enableServiceLinks === false ? API_LINKS : SERVICE_LINKS);

export const withTenantServiceLinks: PodStep = ({ spec }, source) => {
  spec.enableServiceLinks = false;
  for (const container of containersOf(spec)) {
    container.envFrom = [{ configMapRef: { name: linksNameOf(source) } }, ...(container.envFrom ?? [])];
  }
};

export const ephemeralClaimName = ({ metadata }: Pod, { name }: PodVolume): string => `${metadata.name}-${name}`;

/** The virtual cluster's controller makes the claim of a generic ephemeral volume, which is then synced as any other. */
export const withTenantClaims: PodStep = ({ spec }, source) => {
  spec.volumes = spec.volumes?.map((volume) =>
    volume.ephemeral
      ? { name: volume.name, persistentVolumeClaim: { claimName: ephemeralClaimName(source, volume) } }
      : volume,
  );
};
