import type { KubeClient } from './client.ts';
import { tolerate } from './kube-error.ts';
import type { Resource } from './resources.ts';

interface ResourceList {
  resources: { name: string; kind: string; namespaced: boolean }[];
}

/** Undefined if the server has no such kind. */
export async function discover(
  client: KubeClient,
  apiVersion: string,
  kind: string,
): Promise<(Resource & { namespaced: boolean }) | undefined> {
  const path = `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
  const list = await client.json<ResourceList>('GET', path).catch(tolerate(404));
  const found = list?.resources.find((each) => each.kind === kind && !each.name.includes('/'));
  return found && { apiVersion, kind, plural: found.name, namespaced: found.namespaced };
}
