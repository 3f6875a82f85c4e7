import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildImage } from '#libs/embedded/node/build-image';
import { ctr, loadImage } from '#libs/embedded/node/images';
import { output } from './command.ts';
import { eventually } from './eventually.ts';
import { object } from './manifests.ts';
import { processesIn } from './processes.ts';

const HOSTS = { private: 'localhost:5000', public: 'localhost:5001' };
// Of the password "hush".
const USERS = 'team:$2b$04$ntuJNRVFy0UEdQLPZybXyu7RhQW4oUWwUG0hgwa8xmknm5dLM8fWC';

export const pullSecret = (password = 'hush') =>
  object('Secret', 'pull', {
    type: 'kubernetes.io/dockerconfigjson',
    stringData: { '.dockerconfigjson': JSON.stringify({ auths: { [HOSTS.private]: { username: 'team', password } } }) },
  });

/** Two real registries on the loopback address of an instance's node, each with one image. One wants a password. */
export async function startRegistries({ dir, dataDir }) {
  const nodeDir = join(dataDir, 'super', 'node');
  const { pid } = processesIn(nodeDir).find(({ name }) => name === 'slirp4netns');
  const initPid = (await output(['cat', `/proc/${pid}/cmdline`])).split('\0').at(-3);
  const inNode = ['nsenter', '--net', `--target=${initPid}`];
  writeFileSync(join(dir, 'users'), USERS);
  const registries = { children: [], stop: () => registries.children.forEach((child) => child.kill()) };
  for (const [kind, host] of Object.entries(HOSTS)) {
    const auth = kind === 'private' ? { htpasswd: { realm: 'test', path: join(dir, 'users') } } : undefined;
    const config = {
      version: 0.1,
      storage: { filesystem: { rootdirectory: join(dir, kind) } },
      http: { addr: host },
      auth,
    };
    const [file, archive, name] = [join(dir, `${kind}.yaml`), join(dir, `${kind}.tar`), `${host}/${kind}:1`];
    writeFileSync(file, JSON.stringify(config));
    registries.children.push(
      spawn('setpriv', ['--pdeathsig=KILL', ...inNode, 'docker-registry', 'serve', file], { stdio: 'ignore' }),
    );
    await buildImage(archive, { name, command: ['sh', '-c', `echo ${kind}; sleep infinity`] });
    await loadImage(nodeDir, archive);
    const push = [
      'ctr',
      `--address=${join(nodeDir, 'containerd.sock')}`,
      '--namespace=k8s.io',
      'images',
      'push',
      '--plain-http',
      '--user=team:hush',
      name,
    ];
    await eventually(() => output([...inNode, ...push]), 20);
    const rows = (await ctr(nodeDir, 'images', 'list')).split('\n').map((line) => line.split(/\s+/));
    const digest = rows.find(([ref]) => ref === name)[2];
    await ctr(nodeDir, 'images', 'remove', '--sync', ...rows.filter((row) => row[2] === digest).map(([ref]) => ref));
    registries[kind] = name;
  }
  return registries;
}
