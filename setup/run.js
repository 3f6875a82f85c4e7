// usage: node setup/run.js [COMMAND...]
// Sets up everything, then runs the command on Node 24, in a network namespace that has no route out.
import { delimiter } from 'node:path';
import { handOver } from './hand-over.js';
import { isRoot, prepare } from './prepare.js';
import { HELM, KUBECTL, programPath } from './programs.js';

await prepare({ node: true, tests: true });
const command = process.argv.slice(2);
if (command.length > 0) {
  process.env.PATH = [programPath(KUBECTL), programPath(HELM), process.env.PATH, '/usr/sbin'].join(delimiter);
  const asUser = isRoot ? [] : ['--user', '--map-current-user', '--keep-caps'];
  handOver(['unshare', ...asUser, '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...command]);
}
