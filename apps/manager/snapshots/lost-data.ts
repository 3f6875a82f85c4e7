import type { EtcdClient } from '#libs/control-plane/etcd/client';
import { readKey } from '#libs/control-plane/etcd/contents';
import type { ClusterRecord } from '#libs/domain/cluster';
import { NAMESPACES } from '#libs/kube/resources';
import { IDENTITY_KEY } from '#libs/snapshot/restoration';
import { StoredObject } from '#libs/snapshot/stored-object';
import { originUid } from '#libs/translate/metadata';
import { superNamespace } from '#libs/domain/names';
import type { Context } from '../lifecycle/context.ts';

/** Whether the etcd is another than the one that the cluster's pods and volumes belong to. */
export async function hasLostData({ host }: Context, { id }: ClusterRecord, etcd: EtcdClient): Promise<boolean> {
  const copy = await host.get(NAMESPACES, { name: superNamespace(id, 'kube-system') });
  const stored = await readKey(etcd, IDENTITY_KEY);
  return copy !== undefined && originUid(copy) !== (stored && StoredObject.parse(stored).uid);
}
