import { createServer } from 'node:http';
import type { Registry } from 'prom-client';
import { openDatabase } from '#libs/db/database';
import { UserError } from '#libs/runtime/errors';
import { closerOf, listen } from '#libs/runtime/listen';
import { openCommon } from '../parts/common.ts';
import { startParts } from '../parts/start-parts.ts';
import { runUntilStopped } from '../run-until-stopped.ts';
import { checkedMasterKey, checkOptions } from '../settings/checks.ts';
import type { Role, ServeOptions } from './command.ts';
import { planForRole } from './plan.ts';

function required(name: string): string {
  const value = process.env[name];
  if (!value) throw new UserError(`Set ${name}.`);
  return value;
}

/** Ready does not depend on Postgres: a replica without it still has something to answer. */
async function serveStatus(
  { host, metricsPort }: ServeOptions,
  registry: Registry,
  isReady: () => boolean,
): Promise<() => Promise<void>> {
  const server = createServer(({ url }, response) => {
    const status =
      url === '/readyz' && !isReady() ? 503 : ['/healthz', '/readyz', '/metrics'].includes(url ?? '') ? 200 : 404;
    response.writeHead(status, { 'content-type': registry.contentType });
    if (url === '/metrics') void registry.metrics().then((text) => response.end(text));
    else response.end();
  });
  const close = closerOf(server);
  await listen(server, host, metricsPort, 'Choose another with --metrics-port.');
  return close;
}

export function serve(role: Role, options: ServeOptions): Promise<never> {
  return runUntilStopped(options.logLevel, async ({ log, cleanUp, stop }) => {
    checkOptions(options);
    const masterKey = checkedMasterKey(required('VCM_ENCRYPTION_KEY'));
    const database = cleanUp.use(await openDatabase(required('DATABASE_URL'), masterKey, log));
    const common = await openCommon(database, log, cleanUp);
    let isReady = false;
    // Before the role joins its fellows: holding this port is what makes its name its own.
    cleanUp.defer(await serveStatus(options, common.registry, () => isReady));
    const plan = await planForRole(role, { options, common, cleanUp });
    await startParts(plan, options, common, cleanUp);
    cleanUp.use(plan.shares)?.join();
    isReady = true;
    log.info(`The ${role} is up`);
    await stop;
    isReady = false;
  });
}
