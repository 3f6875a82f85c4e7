import type { EtcdClient } from './client.ts';
import type { Entry } from './messages.ts';

// All that an API server keeps: "0" follows "/".
const REGISTRY = { key: '/registry/', rangeEnd: '/registry0' };
const PAGE_BYTES = 2 ** 22;
const PAGE_KEYS = { least: 16, most: 1024 };
// etcd takes 128 steps and 1.5 MiB in one transaction.
const TRANSACTION = { steps: 128, bytes: 2 ** 20 };

const bytesIn = (entries: Entry[]): number =>
  entries.reduce((sum, { key, value }) => sum + key.length + value.length, 0);

export async function readKey(etcd: EtcdClient, key: string): Promise<Buffer | undefined> {
  return (await etcd.call('KV/Range', { key, rangeEnd: '', limit: 1 }, 2000)).entries[0]?.value;
}

/** Every object as it was at one moment, but for events and the like, which would expire anyway. */
export async function* readRegistry(etcd: EtcdClient): AsyncGenerator<Entry[]> {
  let { key } = REGISTRY;
  let revision: string | undefined;
  for (let limit = PAGE_KEYS.least, more = true; more;) {
    const page = await etcd.call('KV/Range', { key, rangeEnd: REGISTRY.rangeEnd, limit, revision });
    revision ??= page.header.revision;
    ({ more } = page);
    key = `${page.entries.at(-1)?.key}\0`;
    const fitting = Math.floor((limit * PAGE_BYTES) / bytesIn(page.entries));
    limit = Math.max(PAGE_KEYS.least, Math.min(limit * 4, fitting, PAGE_KEYS.most));
    yield page.entries.filter(({ lease }) => lease === '0');
  }
}

export async function clearRegistry(etcd: EtcdClient): Promise<void> {
  await etcd.call('KV/DeleteRange', REGISTRY);
}

export async function writeEntries(etcd: EtcdClient, entries: Entry[]): Promise<void> {
  const batches: { bytes: number; steps: { put: Entry }[] }[] = [];
  for (const put of entries) {
    const [last, bytes] = [batches.at(-1), bytesIn([put])];
    const fits = last && last.steps.length < TRANSACTION.steps && last.bytes + bytes < TRANSACTION.bytes;
    const batch: (typeof batches)[number] = fits ? last : { bytes: 0, steps: [] };
    if (!fits) batches.push(batch);
    batch.bytes += bytes;
    batch.steps.push({ put });
  }
  await Promise.all(batches.map(({ steps }) => etcd.call('KV/Txn', { steps })));
}
