import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { output } from './command.ts';

/** Addresses of the outside host, and of this machine as that host sees it. None leaves the tests' network. */
export const PUBLIC = '203.0.113.2';
export const OUR_PUBLIC = '203.0.113.1';
export const PRIVATE = '192.168.77.2';
export const OFFERED_PRIVATE = '192.168.78.2';
export const LINK_LOCAL = '169.254.77.2';

const SERVER = `require('node:http').createServer((_, response) => response.end('outside')).listen(8080, () => console.log('up'))`;

/** Stands for the world beyond this machine: a web server in a network namespace of its own. Resolves to its end, which has its `pid`. */
export async function startOutsideHost() {
  const server = spawn('unshare', ['--net', 'setpriv', '--pdeathsig=KILL', process.execPath, '-e', SERVER]);
  await once(server.stdout, 'data');
  const addresses = [PUBLIC, PRIVATE, OFFERED_PRIVATE, LINK_LOCAL];
  const batch = (prefix, lines) => output([...prefix, 'ip', '-batch', '-'], { input: lines.join('\n') });
  await batch(
    [],
    [
      `link add outside type veth peer name inside netns ${server.pid}`,
      `address add ${OUR_PUBLIC}/32 dev outside`,
      'link set outside up',
      ...addresses.map((address) => `route add ${address} dev outside src ${OUR_PUBLIC}`),
    ],
  );
  await batch(
    ['nsenter', '--net', `--target=${server.pid}`],
    [
      ...addresses.map((address) => `address add ${address}/32 dev inside`),
      'link set inside up',
      'route add default dev inside',
    ],
  );
  const stop = async () => {
    await output(['ip', 'link', 'delete', 'outside']);
    server.kill();
  };
  return Object.assign(stop, { pid: server.pid });
}
