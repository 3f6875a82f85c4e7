import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { buildImage } from '#libs/embedded/node/build-image';
import { CACHE_DIR } from '#setup/programs';
import { ROOT } from '#setup/root';
import { output } from '../support/command.ts';
import { pathWithoutLessGc } from '../support/less-gc.ts';

const section = /^## Quick start$(.*?)^## /ms.exec(readFileSync(join(ROOT, 'README.md'), 'utf8'))[1];
const [firstShell, ...secondShell] = [...section.matchAll(/^```sh$(.*?)^```/gms)].map(([, commands]) => commands);

// The commands run as they are written, with the default ports and paths, in a home of their own.
const home = mkdtempSync(join(tmpdir(), 'vcm-test-'));
const cwd = join(home, 'clone');
const env = {
  ...Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined])),
  PATH: pathWithoutLessGc(),
  HOME: home,
  VCM_CACHE_DIR: CACHE_DIR,
  npm_config_offline: 'true',
};
let server, ended;

async function startServer() {
  server = spawn('bash', ['-ec', firstShell], { cwd, env, detached: true });
  ended = once(server, 'close');
  let log = '';
  await new Promise((resolve, reject) => {
    const hear = (text) => (log += text).includes('vcm is up') && resolve();
    server.stdout.on('data', hear);
    server.stderr.on('data', hear);
    server.on('exit', () => reject(new Error(`The server ended:\n${log}`)));
  });
}

/** Tests reach no registry, so the node is given an image of that name. */
async function provideImage(name) {
  const archive = join(home, 'image.tar');
  await buildImage(archive, { name, command: ['httpd', '-f'] });
  await output([process.execPath, 'bin/vcm.js', 'image', 'load', archive], { cwd, env });
}

afterAll(async () => {
  // As Ctrl-C does, to the whole group.
  if (server?.exitCode === null) process.kill(-server.pid, 'SIGINT');
  await ended;
  rmSync(home, { recursive: true, force: true, maxRetries: 10 });
});

test('the README’s quick start ends with a running pod, and a key for the console', async () => {
  mkdirSync(cwd);
  for (const name of readdirSync(ROOT).filter((each) => !each.endsWith('.kubeconfig')))
    symlinkSync(join(ROOT, name), join(cwd, name));
  await startServer();
  await provideImage(/--image=(\S+)/.exec(section)[1]);

  const printed = await output(['bash', '-ec', secondShell.join('')], { cwd, env });
  expect(printed).toContain('deployment "web" successfully rolled out');

  const url = /<(http:\S+)>/.exec(section)[1];
  const authorization = `Bearer ${printed.split('\n').at(-1)}`;
  const clusters = await (await fetch(`${url}/v1/clusters`, { headers: { authorization } })).json();
  expect(clusters.items).toMatchObject([{ tenant: 'team-a', name: 'dev', phase: 'Running' }]);
  const page = await fetch(url, { headers: { accept: 'text/html' } });
  expect([page.status, page.headers.get('content-type')]).toEqual([200, expect.stringContaining('text/html')]);
});
