// usage: node setup/run.ts [COMMAND...]
// Sets up everything, then becomes the command, in a network namespace that has no route out.
import { delimiter } from 'node:path';
import { isRoot, prepare } from './prepare.ts';
import { HELM, KUBECTL, programPath } from './programs.ts';

await prepare({ node: true, tests: true });
const command = process.argv.slice(2);
if (command.length > 0) {
  process.env.PATH = [programPath(KUBECTL), programPath(HELM), process.env.PATH, '/usr/sbin'].join(delimiter);
  const asUser = isRoot ? [] : ['--user', '--map-current-user', '--keep-caps'];
  const isolated = [
    'unshare',
    ...asUser,
    '--net',
    '--mount',
    'sh',
    '-c',
    'ip link set lo up && exec "$@"',
    'sh',
    ...command,
  ];
  process.execve?.('/usr/bin/env', ['env', ...isolated]);
}
