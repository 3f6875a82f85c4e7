import type { EtcdClient } from '#libs/control-plane/etcd/client';
import { clearRegistry, readKey, readRegistry, writeEntries } from '#libs/control-plane/etcd/contents';
import type { Entry } from '#libs/control-plane/etcd/messages';
import { compact, tendEtcd } from '#libs/control-plane/etcd/upkeep';
import type { ClusterRecord } from '#libs/domain/cluster';
import { superNamespace } from '#libs/domain/names';
import { ownerSelector } from '#libs/domain/ownership';
import type { SnapshotRecord } from '#libs/domain/snapshot';
import { CLAIMS, NAMESPACES, PODS, SERVICES } from '#libs/kube/resources';
import { decodeSnapshot, encodeSnapshot, type Summary } from '#libs/snapshot/format';
import { IDENTITY_KEY, Restoration, type Present } from '#libs/snapshot/restoration';
import { StoredObject } from '#libs/snapshot/stored-object';
import { originUid } from '#libs/translate/metadata';
import { requireStillOurs } from '../lifecycle/context.ts';
import { ownerOf, type Context } from './context.ts';
import { withEtcd } from './launch.ts';

const ALONE = { etcdAlone: true };

async function isAnotherEtcd({ host }: Context, { id }: ClusterRecord, etcd: EtcdClient): Promise<boolean> {
  const copy = await host.get(NAMESPACES, { name: superNamespace(id, 'kube-system') });
  const stored = await readKey(etcd, IDENTITY_KEY);
  return copy !== undefined && originUid(copy) !== (stored && StoredObject.parse(stored).uid);
}

export const hasLostData = (context: Context, record: ClusterRecord): Promise<boolean> =>
  withEtcd(context, record, ALONE, (etcd) => isAnotherEtcd(context, record, etcd));

export function writeSnapshot(
  context: Context,
  record: ClusterRecord,
  { id, reason, store }: SnapshotRecord,
  options: { etcdAlone: boolean },
): Promise<Summary> {
  const { database, directory, stores } = context;
  return withEtcd(context, record, options, async (etcd) => {
    // It would push a good one out.
    if (reason === 'schedule' && (await isAnotherEtcd(context, record, etcd)))
      throw new Error('Its etcd has lost its data');
    const summary = { checksum: '', bytes: 0, objects: 0 };
    const content = { secretsKey: directory.keysOf(record).secretsKey, pages: readRegistry(etcd) };
    await (await stores.at(store ?? '')).write(id, encodeSnapshot(database.cipher, id, content, summary));
    return summary;
  });
}

async function presentOf(context: Context, record: ClusterRecord): Promise<Present> {
  const options = { labelSelector: ownerSelector(ownerOf(context, record)) };
  const { host } = context;
  const [pods, services, claims] = await Promise.all([
    host.list(PODS, options),
    host.list(SERVICES, options),
    host.list(CLAIMS, options),
  ]);
  return { pods, services, claims };
}

/** The objects are written as new revisions, and the old ones compacted, so that every client has to list again. */
export async function loadSnapshot(context: Context, record: ClusterRecord, snapshot: SnapshotRecord): Promise<string> {
  const restoration = new Restoration(await presentOf(context, record), snapshot.clusterId !== record.id);
  const store = await context.stores.at(snapshot.store ?? '');
  return withEtcd(context, record, ALONE, async (etcd, members, { etcdSize }) => {
    const write = (entries: Entry[]): Promise<void> => {
      requireStillOurs(context);
      return writeEntries(etcd, entries);
    };
    requireStillOurs(context);
    await clearRegistry(etcd);
    await compact(etcd);
    await tendEtcd(members, etcdSize);
    const secretsKey = await decodeSnapshot(context.database.cipher, snapshot, store.read(snapshot.id), (entries) =>
      write(entries.flatMap((entry) => restoration.restore(entry))),
    );
    await write(restoration.survivors());
    await write(restoration.identityEntries());
    return secretsKey;
  });
}
