import { startSyncer } from '#apps/syncer/start-syncer';
import { hostAndPort } from '#libs/control-plane/program';
import { UserError } from '#libs/runtime/errors';
import { DEFAULT_HELPER_IMAGE } from '#apps/cli/local-instance';
import { readPolicy, withSurroundings } from '../settings/policy-file.ts';
import { prepareToShare, type Replica } from '../serve/replica.ts';

export async function start(replica: Replica): Promise<void> {
  const { options, common, cleanUp } = replica;
  const { advertiseAddress: agentHost, agentPort, helperImage = DEFAULT_HELPER_IMAGE } = options;
  if (!agentHost)
    throw new UserError('Give --advertise-address: where control planes and other syncers reach this one.');
  const { connection, shares } = await prepareToShare(
    replica,
    'syncer',
    `https://${hostAndPort(agentHost, agentPort)}`,
  );
  const servers = [(await connection()).server, process.env.DATABASE_URL ?? ''];
  const policy = await withSurroundings(await readPolicy(options.policy), servers);
  cleanUp.use(
    await startSyncer({
      ...common,
      shares,
      superConnection: connection,
      agentHost,
      agentPort,
      helperImage,
      policy,
      needsIsolationProbe: !options.allowOpenNetwork,
    }),
  );
  cleanUp.use(shares).join();
}
