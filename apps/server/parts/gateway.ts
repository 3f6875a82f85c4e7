import { setTimeout as sleep } from 'node:timers/promises';
import { startGateway } from '#apps/gateway/start-gateway';
import { isUncheckedDump } from '#libs/db/recovery/records';
import { DRAIN, gatewayUrlOf, type Replica } from '../serve/replica.ts';

export async function start({ options, common, cleanUp }: Replica): Promise<void> {
  const { gatewayHost: host, gatewayPort: port } = options;
  // A restored dump has kubeconfigs that were revoked since.
  while (await isUncheckedDump(common.database.prisma)) {
    common.log.warn('Waiting for a manager to check the restored database');
    await sleep(2000);
  }
  cleanUp.use(await startGateway({ ...common, host, port, url: gatewayUrlOf(options), drain: DRAIN }));
}
