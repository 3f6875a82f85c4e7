import { createParser } from 'eventsource-parser';
import type { Cluster } from '#libs/contract/clusters';
import { api, bodyOf } from './client.ts';
import { session } from './session.ts';
import { Store } from './store.ts';

const BATCH_MS = 100;
const RETRY_MS = 2000;

/** Every cluster that the caller may see. `clusters` is unset until the first full list has come. */
export const live = new Store<{ clusters?: Cluster[]; error?: Error }>({});

let known = new Map<string, Cluster>();
let batch: ReturnType<typeof setTimeout> | undefined;

function publish(): void {
  clearTimeout(batch);
  batch = undefined;
  live.set({ ...live.value, clusters: [...known.values()] });
}

/** Shows a new cluster before its first event has come. */
export function noteCreated(cluster: Cluster): void {
  if (!known.has(cluster.id)) known.set(cluster.id, cluster);
  publish();
}

async function readStream(signal: AbortSignal): Promise<never> {
  // What is on screen stays until this stream has listed everything.
  const current = new Map<string, Cluster>();
  const parser = createParser({
    onEvent({ event, data }) {
      if (event === 'synced') {
        known = current;
        return live.set({ clusters: [...known.values()] });
      }
      const cluster = JSON.parse(data) as Cluster;
      if (event === 'deleted') current.delete(cluster.id);
      else current.set(cluster.id, cluster);
      if (known === current) batch ??= setTimeout(publish, BATCH_MS);
    },
  });
  const body = await bodyOf(api.GET('/v1/events', { parseAs: 'stream', signal }));
  await body
    ?.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => parser.feed(text) }))
    .catch(() => undefined);
  throw new Error('The connection to the manager was lost.');
}

async function keepReading(signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await readStream(signal).catch((error: Error) => signal.aborted || live.set({ ...live.value, error }));
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** Keeps `live` current, until the function that it returns is called. */
export function followClusters(): () => void {
  let reading = new AbortController();
  // A browser has six connections to a server, for all its tabs. So a hidden tab gives up its own.
  const restart = (): void => {
    reading.abort();
    reading = new AbortController();
    if (!document.hidden && session.value.token) void keepReading(reading.signal);
  };
  restart();
  document.addEventListener('visibilitychange', restart);
  // A stream ends with the token that opened it.
  const stopListening = session.subscribe(restart);
  return () => {
    stopListening();
    document.removeEventListener('visibilitychange', restart);
    reading.abort();
    known = new Map();
    publish();
    live.set({});
  };
}
