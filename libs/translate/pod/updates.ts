import { contains } from '#libs/domain/compare';
import { digest } from '#libs/domain/names';
import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { Container, Labels, Pod } from '#libs/kube/objects';
import { HOSTS_CONTAINER } from './hosts.ts';

const SENT_ANNOTATION = `${OUR_DOMAIN}/sent`;

/**
 * What we last sent of a pod's mutable fields. Changes are found against this and not against the copy, which the
 * super cluster's admission may have edited: so its edits stay, and nothing is written twice.
 */
interface Sent {
  labels: string[];
  annotations: string[];
  digests: Labels;
}

/** Each is a strategic merge patch, or a step to take, for one way in which a pod has changed. */
export interface PodUpdates {
  /** The copy has no node yet, and where it may go has changed. */
  replace: boolean;
  resize?: object;
  main?: object;
  /** One for each container, since a refused one can never be taken out of the pod. */
  ephemeral?: object[];
}

const LISTS = ['initContainers', 'containers'] as const;
const brief = (value: unknown): string => digest(JSON.stringify([value])).slice(0, 10);
const tenantContainers = (list: Container[] = []): Container[] => list.filter(({ name }) => name !== HOSTS_CONTAINER);

function summarize({ metadata: { labels = {}, annotations = {} }, spec }: Pod): Sent {
  const digests: Labels = {
    metadata: brief([labels, annotations, spec.activeDeadlineSeconds]),
    placement: brief([spec.schedulingGates, spec.nodeSelector, spec.affinity?.nodeAffinity]),
    tolerations: brief(spec.tolerations),
  };
  for (const { name, image, resources, resizePolicy } of LISTS.flatMap((list) => tenantContainers(spec[list]))) {
    digests[`image/${name}`] = brief(image);
    digests[`size/${name}`] = brief([resources, resizePolicy]);
  }
  return { labels: Object.keys(labels), annotations: Object.keys(annotations), digests };
}

/** The pod to create. Ephemeral containers can only be added later. */
export function newCopy(wanted: Pod): Pod {
  const annotations = { ...wanted.metadata.annotations, [SENT_ANNOTATION]: JSON.stringify(summarize(wanted)) };
  return { metadata: { ...wanted.metadata, annotations }, spec: { ...wanted.spec, ephemeralContainers: undefined } };
}

const replacing = (keys: string[] = [], map: Labels = {}): Record<string, string | null> => ({
  ...Object.fromEntries(keys.map((key) => [key, null])),
  ...map,
});

/** Without `mayResize`, sizes are left for later. */
export function podUpdates(wanted: Pod, copy: Pod, mayResize = true): PodUpdates {
  const sent = JSON.parse(copy.metadata.annotations?.[SENT_ANNOTATION] ?? '{}') as Partial<Sent>;
  const now = summarize(wanted);
  const changed = (aspect: string): boolean => now.digests[aspect] !== sent.digests?.[aspect];
  if (!copy.spec.nodeName && (changed('placement') || changed('tolerations'))) return { replace: true };
  const isLeft = (aspect: string): boolean => aspect === 'placement' || (!mayResize && aspect.startsWith('size/'));
  for (const aspect of Object.keys(now.digests).filter(isLeft)) now.digests[aspect] = sent.digests?.[aspect] ?? '';

  const { uid } = copy.metadata;
  const changedContainers = (aspect: string, fields: (container: Container) => object): object | undefined => {
    const lists = LISTS.map((list) => {
      const containers = tenantContainers(wanted.spec[list]).filter(({ name }) => changed(`${aspect}/${name}`));
      return [list, containers.map((container) => ({ name: container.name, ...fields(container) }))] as const;
    }).filter(([, containers]) => containers.length > 0);
    return lists.length > 0 ? Object.fromEntries(lists) : undefined;
  };
  const sizes = changedContainers('size', ({ resources, resizePolicy }) => ({ resources, resizePolicy }));
  const had = copy.spec.tolerations ?? [];
  const tolerations = [
    ...had.filter(
      ({ tolerationSeconds: _mutable, ...old }) => !wanted.spec.tolerations?.some((each) => contains(each, old)),
    ),
    ...(wanted.spec.tolerations ?? []),
  ];
  const main = {
    metadata: {
      uid,
      labels: replacing(sent.labels, wanted.metadata.labels),
      annotations: {
        ...replacing(sent.annotations, wanted.metadata.annotations),
        [SENT_ANNOTATION]: JSON.stringify(now),
      },
    },
    spec: {
      ...changedContainers('image', ({ image }) => ({ image })),
      ...(changed('tolerations') && { tolerations }),
      activeDeadlineSeconds: wanted.spec.activeDeadlineSeconds,
    },
  };
  const ephemeralContainers = wanted.spec.ephemeralContainers?.filter(
    ({ name }) => !copy.spec.ephemeralContainers?.some((present) => present.name === name),
  );
  return {
    replace: false,
    resize: sizes && { metadata: { uid }, spec: sizes },
    main: Object.keys(now.digests).some(changed) ? main : undefined,
    ephemeral: ephemeralContainers?.map((each) => ({ metadata: { uid }, spec: { ephemeralContainers: [each] } })),
  };
}

/** What the syncer needs to remember of a copy. */
export function copyFacts({ metadata, spec, status }: Pod): Pod {
  const named = ({ name, image, imagePullPolicy, restartPolicy, resources }: Container): Container => ({
    name,
    image,
    imagePullPolicy,
    restartPolicy,
    resources: { requests: resources?.requests },
  });
  return {
    metadata,
    spec: {
      nodeName: spec.nodeName,
      tolerations: spec.tolerations,
      resources: spec.resources,
      overhead: spec.overhead,
      imagePullSecrets: spec.imagePullSecrets,
      volumes: spec.volumes?.filter(({ image }) => image),
      containers: spec.containers.map(named),
      initContainers: spec.initContainers?.map(named),
      ephemeralContainers: spec.ephemeralContainers?.map(named),
    },
    status,
  };
}
