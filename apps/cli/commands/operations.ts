import type { Command } from 'commander';
import type { Cluster } from '#libs/contract/clusters';
import type { Snapshot } from '#libs/contract/snapshots';
import { UserError } from '#libs/runtime/errors';
import { ApiClient, clientCommand, type ClientOptions } from '../api-client.ts';
import { type ClusterName, clusterPath, fullName, parseClusterName, snapshotId } from '../cluster-name.ts';
import { confirm, type ConfirmOptions, yesOption } from '../confirm.ts';
import { EXIT, Failure } from '../exit-codes.ts';
import { withProgress } from '../progress.ts';
import { asNumberOrText, settleOrFail, waitOption, type WaitOptions } from '../waiting.ts';

type Options = ClientOptions & WaitOptions;

async function change(
  name: ClusterName,
  options: Options,
  [method, path]: [string, string],
  body: object,
  tell: (cluster: Cluster) => string,
): Promise<void> {
  const api = await ApiClient.open(options);
  const cluster = await settleOrFail(api, await api.call(method, clusterPath(name) + path, body), options);
  console.log(`${name.tenant}/${name.name} ${tell(cluster)}.`);
}

const inPhase = ({ phase }: Cluster): string => `is ${phase}`;

async function snapshot(name: ClusterName, options: Options): Promise<void> {
  const api = await ApiClient.open(options);
  const deadline = Date.now() + options.wait * 1000;
  let taken = await api.call<Snapshot>('POST', `${clusterPath(name)}/snapshots`);
  await withProgress(`the snapshot ${taken.id}`, async () => {
    while (taken.state === 'Pending' && Date.now() < deadline)
      taken = await api.call('GET', `/tenants/${name.tenant}/snapshots/${taken.id}?wait=5`);
  });
  if (taken.state === 'Failed') throw new UserError(`The snapshot failed: ${taken.message}`);
  if (taken.state === 'Pending' && options.wait > 0)
    throw new Failure(EXIT.timedOut, `The snapshot ${taken.id} is still being taken.`);
  console.log(taken.id);
}

export function addOperationCommands(program: Command): void {
  const about = (usage: string, description: string): Command =>
    clientCommand(program, usage, description).argument('<tenant/name>', 'the cluster', parseClusterName);
  const waiting = (usage: string, description: string): Command => about(usage, description).addOption(waitOption(600));
  waiting('upgrade', 'take a snapshot and upgrade; undone if the new version does not come up')
    .argument('<version>', 'such as 1.34')
    .action((name: ClusterName, version: string, options: Options) =>
      change(
        name,
        options,
        ['PATCH', ''],
        { version },
        (cluster) => `${inPhase(cluster)}, on Kubernetes ${cluster.release}`,
      ),
    );
  waiting('snapshot', "take a snapshot of a cluster's objects, and print its id").action(snapshot);
  waiting('restore', 'put a cluster back as it was at one of its snapshots')
    .argument('<snapshot>', 'its id')
    .option('--discard-data', 'for an etcd that does not start: make it anew, with no safety snapshot')
    .addOption(yesOption())
    .action(async (name: ClusterName, id: string, options: Options & ConfirmOptions & { discardData?: boolean }) => {
      const { discardData } = options;
      if (discardData)
        await confirm(`Destroy the present objects of ${fullName(name)}, with no safety snapshot?`, options);
      await change(
        name,
        options,
        ['POST', '/restore'],
        { snapshot: snapshotId(id, name.tenant), discardData },
        inPhase,
      );
    });
  waiting('rotate', "replace a cluster's CAs and signing key")
    .option('--overlap <duration>', 'how long what the old keys signed is accepted; by default 1h', asNumberOrText)
    .action((name: ClusterName, options: Options & { overlap?: string | number }) =>
      change(name, options, ['POST', '/rotate'], { overlap: options.overlap }, inPhase),
    );
  about('expire', 'set or extend the time until a cluster is deleted')
    .argument('<duration>', 'from now, such as 12h, or "never"', asNumberOrText)
    .action((name: ClusterName, ttl: string | number, options: ClientOptions) =>
      change(name, { ...options, wait: 0 }, ['PATCH', ''], { ttl: ttl === 'never' ? null : ttl }, ({ expiresAt }) =>
        expiresAt ? `expires at ${expiresAt}` : 'does not expire',
      ),
    );
  about('protect', 'block both delete and expiry')
    .option('--off', 'lift the protection')
    .action((name: ClusterName, options: ClientOptions & { off?: boolean }) =>
      change(
        name,
        { ...options, wait: 0 },
        ['PATCH', ''],
        { deletionProtection: !options.off },
        () => `is ${options.off ? 'not ' : ''}protected`,
      ),
    );
}
