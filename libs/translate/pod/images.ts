import type { ContainerStatus, Pod } from '#libs/kube/objects';
import { HOSTS_CONTAINER } from './hosts.ts';
import { containersOf, type PodStep } from './step.ts';

/** An image's name without its tag or digest, as a container runtime completes it. */
export function repositoryOf(image: string): string {
  const name = image
    .replace(/^[-\w]+:\/\//, '')
    .replace(/@.*/, '')
    .replace(/:[^:/]*$/, '');
  const [first = '', ...rest] = name.split('/');
  const hasRegistry = rest.length > 0 && (/[.:A-Z]/.test(first) || first === 'localhost');
  const [registry, path] = hasRegistry ? [first, rest.join('/')] : ['docker.io', name];
  if (registry !== 'docker.io' && registry !== 'index.docker.io') return `${registry}/${path}`;
  return `docker.io/${path.includes('/') ? '' : 'library/'}${path}`;
}

export interface ImageUse {
  repository: string;
  /** The node asks the registry, even if it has the image. */
  isAlwaysPulled: boolean;
  /** The node has got it from that repository for this pod. */
  wasPulled: boolean;
  hasStarted: boolean;
}

export function imagesOf({ spec, status }: Pod): ImageUse[] {
  const { initContainerStatuses = [], containerStatuses = [], ephemeralContainerStatuses = [] } = status ?? {};
  const statuses = [...initContainerStatuses, ...containerStatuses, ...ephemeralContainerStatuses];
  const use = (image = '', policy: string | undefined, of: ContainerStatus | undefined): ImageUse => {
    const repository = repositoryOf(image);
    const wasPulled = Boolean(of?.imageID) && repositoryOf(of?.imageID ?? '') === repository;
    return {
      repository,
      isAlwaysPulled: policy === 'Always',
      wasPulled,
      hasStarted: wasPulled || Boolean(of?.state && !of.state.waiting),
    };
  };
  return [
    ...containersOf(spec)
      .filter(({ name }) => name !== HOSTS_CONTAINER)
      .map(({ name, image, imagePullPolicy }) =>
        use(
          image,
          imagePullPolicy,
          statuses.find((each) => each.name === name),
        ),
      ),
    ...(spec.volumes ?? []).flatMap(({ image }) =>
      image
        ? {
            ...use(image.reference, image.pullPolicy, undefined),
            hasStarted: statuses.some(({ state }) => state?.running),
          }
        : [],
    ),
  ];
}

/** A node runs any image that it has for whoever names it. Made to ask the registry, it needs the pod's own credentials. */
export const withVerifiedPulls: PodStep = ({ spec }, _source, { mustAskRegistry }) => {
  for (const container of containersOf(spec))
    if (mustAskRegistry(repositoryOf(container.image ?? ''))) container.imagePullPolicy = 'Always';
  for (const { image } of spec.volumes ?? [])
    if (image && mustAskRegistry(repositoryOf(image.reference ?? ''))) image.pullPolicy = 'Always';
};
