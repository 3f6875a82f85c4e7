import { resolve } from 'node:path';
import { UserError } from '#libs/runtime/errors';
import { createLogger } from '#libs/runtime/logger';
import type { UpOptions } from '../commands/up.ts';
import { startFoundations } from './foundations.ts';
import { startServices } from './services.ts';

/** One Ctrl-C arrives several times, since npm and our launcher both pass it on. So a later one is no new order. */
function stopRequested(): Promise<unknown> {
  return new Promise((stop) => ['SIGINT', 'SIGTERM', 'SIGHUP'].forEach((signal) => process.on(signal, stop)));
}

async function serve(options: UpOptions): Promise<void> {
  const stop = stopRequested();
  const log = createLogger(options.logLevel, process.stderr);
  // One tenant's odd object must not end every tenant's control plane.
  process.on('unhandledRejection', (error) => log.error({ err: error }, 'A task failed unexpectedly'));
  await using cleanUp = new AsyncDisposableStack();
  console.log(`Starting vcm in ${options.dataDir}`);
  const foundations = await startFoundations(options, log, cleanUp);
  const { apiUrl, gatewayUrl } = await startServices(options, foundations, log, cleanUp);
  console.log(`
vcm is up.
  REST API       ${apiUrl} (try it at ${apiUrl}/docs)
  Gateway        ${gatewayUrl}
  Super cluster  ${foundations.superCluster.description}

Next, in another terminal${process.env.VCM_ADMIN_TOKEN ? ' that has VCM_ADMIN_TOKEN set' : ''}:
  npx vcm create team-a/dev
`);
  const lost = foundations.superCluster.lost?.then(() => {
    throw new UserError('The embedded node was killed. Start vcm again to bring it back. Nothing is lost.');
  });
  await Promise.race([stop, lost ?? stop]);
  console.log('Stopping. Everything is kept for the next start.');
}

export async function runUntilStopped(options: UpOptions): Promise<never> {
  await serve({ ...options, dataDir: resolve(options.dataDir) });
  process.exit(0);
}
