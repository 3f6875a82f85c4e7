import type { Command } from 'commander';
import type { Cluster } from '#libs/contract/clusters';
import { ApiClient, clientCommand, type ClientOptions } from '../api-client.ts';
import { confirm, willAsk, yesOption, type ConfirmOptions } from '../confirm.ts';
import { EXIT, Failure } from '../exit-codes.ts';
import { CLUSTERS, itemPath, PRICES, targetOf, withTarget } from '../resource-types.ts';
import { settle, waitOption, type WaitOptions } from '../waiting.ts';

type Options = ClientOptions & WaitOptions & ConfirmOptions & { purge?: boolean };

/** What goes with each type. */
const LOSSES: Record<string, string | undefined> = {
  cluster: 'its pods, and the volumes that are not set to Retain',
  tenant: 'its members and keys',
  capsule: 'its volumes',
  member: 'the keys and kubeconfigs that it issued',
  administrator: 'the keys and kubeconfigs that it issued',
  key: 'the kubeconfigs that it issued',
  'platform-key': 'the kubeconfigs that it issued',
};

async function remove(first: string, second: string | undefined, options: Options): Promise<void> {
  if (first === PRICES && second === undefined) {
    await confirm('Delete the prices?', options);
    await (await ApiClient.open(options)).send('DELETE', '/prices');
    return console.log('The prices are deleted.');
  }
  const { type, parts } = targetOf(first, second);
  const [path, name, { singular }] = [itemPath(type, parts), parts.join('/'), type];
  if (options.purge && singular !== 'tenant') throw new Failure(EXIT.usage, '--purge is for tenants.');
  const api = await ApiClient.open(options);
  // A name that is mistyped needs no question.
  if (willAsk(options) && (type === CLUSTERS || singular === 'tenant')) await api.call('GET', path);
  const losses = options.purge ? 'its members, keys, snapshots and retained volumes' : LOSSES[singular];
  await confirm(`Delete the ${singular} ${name}${losses ? `, with ${losses}` : ''}?`, options);
  const query = singular === 'capsule' ? `?wait=${options.wait}` : options.purge ? '?purge=true' : '';
  const reply = await api.send('DELETE', path + query);
  const remaining =
    type === CLUSTERS ? await settle(api, (await reply.json()) as Cluster, options) : reply.status === 202;
  console.log(`${name} is ${remaining ? 'being deleted' : 'deleted'}.`);
}

export function addDeleteCommand(program: Command): void {
  withTarget(clientCommand(program, 'delete', 'delete a cluster with its pods and volumes, or anything else'))
    .addOption(waitOption())
    .addOption(yesOption())
    .option('--purge', "also destroy a tenant's snapshots and retained volumes")
    .action(remove);
}
