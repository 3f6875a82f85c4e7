import { EventEmitter, on, once } from 'node:events';
import { get } from 'node:http';
import { createInterface } from 'node:readline';
import { median, repeated, report } from './measure.ts';

const STREAMS = 200;
const FOR_EACH_KEY = 10;

/** Resolves once it has had its first list. It then emits `changed` for each event. */
async function openStream(vcm, key) {
  const [response] = await once(
    get(`${vcm.url}/v1/events`, { headers: { authorization: `Bearer ${key}` } }),
    'response',
  );
  const lines = createInterface({ input: response }).on('error', () => undefined);
  for await (const [line] of on(lines, 'line')) if (line === 'event: synced') break;
  const stream = Object.assign(new EventEmitter(), { [Symbol.dispose]: () => response.destroy() });
  lines.on('line', (line) => line === 'event: cluster' && stream.emit('changed'));
  return stream;
}

/** Streams of a tenant whose only cluster is at `path`, beside whatever else the installation has. */
export async function measureEvents(vcm, tenant, path) {
  const keys = [];
  while (keys.length < STREAMS / FOR_EACH_KEY) keys.push(await vcm.createKey(tenant, 'view'));
  using cleanUp = new DisposableStack();
  const streams = [];
  const open = async (index) => streams.push(cleanUp.use(await openStream(vcm, keys[index % keys.length])));
  let changes = 0;
  const change = () =>
    Promise.all([
      ...streams.map((stream) => once(stream, 'changed')),
      vcm.call('PATCH', path, { description: `${++changes}` }),
    ]);

  await open(0);
  const withOne = median(await repeated(21, change));
  const opening = median(await repeated(STREAMS - 1, (index) => open(index + 1)));
  const reading = median(await repeated(21, () => vcm.call('GET', path)));
  report('Opening an event stream beside those, median', opening, 'ms', ['a read', reading]);
  report('A change, until 200 streams have it, median', median(await repeated(21, change)), 'ms', [
    '1 stream',
    withOne,
  ]);
}
