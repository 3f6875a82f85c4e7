import { resolve } from 'node:path';
import { advertiseInstance } from '#apps/cli/local-instance';
import { PROGRAM } from '#apps/cli/program-name';
import { UserError } from '#libs/runtime/errors';
import { openCommon } from '../parts/common.ts';
import { startParts } from '../parts/start-parts.ts';
import { runUntilStopped, type Run } from '../run-until-stopped.ts';
import type { UpOptions } from './command.ts';
import { startFoundations } from './foundations.ts';
import { addressOf, planForUp } from './plan.ts';

async function serve(options: UpOptions, { log, cleanUp, stop }: Run): Promise<void> {
  console.log(`Starting vcm in ${options.dataDir}`);
  const foundations = await startFoundations(options, log, cleanUp);
  const plan = planForUp(options, foundations, log);
  const apiUrl = addressOf(options.tlsDir ? 'https' : 'http', options.host, options.port);
  const superAccess = { kubeconfig: foundations.superCluster.kubeconfig, helperImage: plan.syncer.helperImage };
  await advertiseInstance(options.dataDir, apiUrl, superAccess);
  await startParts(plan, options, await openCommon(foundations.database, log, cleanUp), cleanUp);
  console.log(`
vcm is up.
  Console        ${apiUrl}
  REST API       ${apiUrl}/v1 (try it at ${apiUrl}/docs)
  Gateway        ${plan.gateway.url}
  Super cluster  ${foundations.superCluster.description}

Next, in another terminal${process.env.VCM_ADMIN_TOKEN ? ' that has VCM_ADMIN_TOKEN set' : ''}:
  ${process.env.npm_command ? 'npx vcm' : PROGRAM} create team-a/dev
`);
  const lost = foundations.superCluster.lost?.then(() => {
    throw new UserError('The embedded node was killed. Start vcm again to bring it back. Nothing is lost.');
  });
  await Promise.race([stop, lost ?? stop]);
  console.log('Stopping. Everything is kept for the next start.');
}

export const up = (options: UpOptions): Promise<never> =>
  runUntilStopped(options.logLevel, (run) => serve({ ...options, dataDir: resolve(options.dataDir) }, run));
