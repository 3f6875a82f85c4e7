import { startGateway } from '#apps/gateway/start-gateway';
import { DRAIN, gatewayUrlOf, type Replica } from '../replica.ts';

export async function start({ options, common, cleanUp }: Replica): Promise<void> {
  const { gatewayHost: host, gatewayPort: port } = options;
  cleanUp.use(await startGateway({ ...common, host, port, url: gatewayUrlOf(options), drain: DRAIN }));
}
