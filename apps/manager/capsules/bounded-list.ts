import type { KubeClient, ListOptions } from '#libs/kube/client';
import type { KubeObject } from '#libs/kube/objects';
import type { Resource } from '#libs/kube/resources';
import { Problem } from '../http/problem.ts';

const MOST_MEBIBYTES = 16;

/** A tenant can make its objects large, and the manager's memory is everybody's. */
export async function boundedList<T extends KubeObject>(
  tenant: KubeClient,
  resource: Resource<T>,
  options: ListOptions,
): Promise<T[]> {
  const all: T[] = [];
  let size = 0;
  for await (const { items } of tenant.pages(resource, { ...options, limit: 25 })) {
    size += JSON.stringify(items).length;
    if (size > MOST_MEBIBYTES * 2 ** 20)
      throw new Problem(409, `The capsules' ${resource.plural} come to over ${MOST_MEBIBYTES} MiB. Use kubectl.`);
    all.push(...items);
  }
  return all;
}
