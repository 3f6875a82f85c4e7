import { setTimeout as sleep } from 'node:timers/promises';
import type { RunningSyncer } from '#apps/syncer/start-syncer';
import type { ServerOptions } from '../settings/flags.ts';
import type { Common } from './common.ts';
import type { Plan } from './plan.ts';

/** A restored dump has kubeconfigs that were revoked since. */
async function waitForCheckedDatabase({ database, log }: Common): Promise<void> {
  while (await database.recovery.isUncheckedDump()) {
    log.warn('Waiting for a manager to check the restored database');
    await sleep(2000);
  }
}

/**
 * Wires and starts the parts of a plan, and loads the code of those alone. The REST API comes last, so that it answers
 * only when all is up. They stop in reverse order.
 */
export async function startParts(
  plan: Plan,
  options: ServerOptions,
  common: Common,
  cleanUp: AsyncDisposableStack,
): Promise<void> {
  const { needsIsolationProbe, drain } = plan;
  const startManager =
    plan.manager &&
    (await (await import('./manager.ts')).prepareManager({ ...plan, ...plan.manager }, options, common, cleanUp));
  let syncer: RunningSyncer | undefined;
  if (plan.syncer) {
    const { startSyncer } = await import('#apps/syncer/start-syncer');
    syncer = cleanUp.use(await startSyncer({ ...common, ...plan.syncer, needsIsolationProbe }));
  }
  if (plan.gateway) {
    const { startGateway } = await import('#apps/gateway/start-gateway');
    await waitForCheckedDatabase(common);
    const { gatewayHost: host, gatewayPort: port } = options;
    cleanUp.use(await startGateway({ ...common, ...plan.gateway, host, port, drain }));
  }
  await startManager?.(syncer);
}
