import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { UserError } from '#libs/runtime/errors';
import { savedOrMade, writePrivateFile } from '#libs/runtime/files';
import type { Logger } from '#libs/runtime/logger';
import { claimPort } from '#libs/runtime/ports';
import { run } from '#libs/runtime/run';
import { SupervisedProcess } from '#libs/runtime/supervised-process';
import { until } from '#libs/runtime/until';
import { POSTGRES, programPath } from '#setup/programs';

const HOST = '127.0.0.1';
const USER = 'vcm';

// Postgres refuses to run as root. In a user namespace it has another id and none of root's privileges.
const UNPRIVILEGED = process.getuid?.() === 0 ? ['unshare', '--user', '--map-user=65534', '--map-group=65534'] : [];

export interface EmbeddedPostgres extends AsyncDisposable {
  url: string;
}

/** Made under another name, so that a start which was cut off leaves no half of a database. */
async function initialize(dir: string, password: string): Promise<void> {
  const [draft, passwordFile] = [join(dir, 'data.new'), join(dir, 'password.new')];
  await rm(draft, { recursive: true, force: true });
  await writePrivateFile(passwordFile, password);
  const flags = [`--username=${USER}`, `--pwfile=${passwordFile}`, '--auth=scram-sha-256', '--encoding=UTF8'];
  const initdb = ['setpriv', '--pdeathsig', 'KILL', programPath(POSTGRES, 'initdb'), ...flags, '--locale=C', draft];
  await run([...UNPRIVILEGED, ...initdb]).finally(() => rm(passwordFile));
  await rename(draft, join(dir, 'data'));
}

async function answers(url: string): Promise<boolean> {
  const client = new pg.Client(url).on('error', () => undefined);
  await client.connect();
  await client.end();
  return true;
}

export async function startPostgres(dir: string, log: Logger): Promise<EmbeddedPostgres> {
  const password = await savedOrMade(join(dir, 'password.json'), () => randomBytes(24).toString('hex'));
  if (!existsSync(join(dir, 'data'))) await initialize(dir, password);
  const port = await claimPort(HOST);
  const settings = { listen_addresses: HOST, port, unix_socket_directories: '', shared_buffers: '32MB', jit: 'off' };
  const [command = '', ...args] = [
    ...UNPRIVILEGED,
    programPath(POSTGRES, 'postgres'),
    '-D',
    join(dir, 'data'),
    ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`),
  ];
  // The data directory's lock shows that no other server runs here. After a reboot, this file may name any process.
  await rm(join(dir, 'data', 'postmaster.pid'), { force: true });
  const server = new SupervisedProcess({
    name: 'postgres',
    command,
    args,
    logFile: join(dir, 'postgres.log'),
    stopSignal: 'SIGINT',
    onFailure: (cause) => log.warn({ cause }, 'Restarting Postgres'),
  });
  const url = `postgresql://${USER}:${password}@${HOST}:${port}/postgres`;
  await until('Postgres', () => answers(url), { intervalMs: 20 }).catch(async (error: unknown) => {
    await server.stop();
    throw new UserError(`The embedded Postgres did not start: ${server.lastFailure ?? String(error)}`);
  });
  return { url, [Symbol.asyncDispose]: () => server.stop() };
}
