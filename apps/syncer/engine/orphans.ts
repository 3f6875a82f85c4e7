import type { DeleteOptions } from '#libs/kube/client';
import type { KubeObject } from '#libs/kube/objects';
import type { Reflector } from '#libs/kube/reflector';
import { originOf, originUid } from '#libs/translate/metadata';
import type { Session } from './session.ts';

/** Deletes a copy whose tenant object is gone, once the live virtual cluster has confirmed that. */
export async function deleteOrphan<T extends KubeObject>(
  session: Session,
  { resource }: Reflector<T>,
  copy: T,
  options?: DeleteOptions,
): Promise<void> {
  const origin = originOf(copy);
  if (!origin || (copy.metadata.deletionTimestamp && !options)) return;
  const live = await session.tenant.get(resource, origin);
  if (live && live.metadata.uid === (originUid(copy) ?? live.metadata.uid)) return;
  await session.host.delete(resource, copy.metadata, options);
}
