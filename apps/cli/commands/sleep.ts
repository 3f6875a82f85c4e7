import type { Command } from 'commander';
import { UserError } from '#libs/runtime/errors';
import { ApiClient, clientCommand, type ClientOptions } from '../api-client.ts';
import { clusterPath, parseClusterName, type ClusterName } from '../cluster-name.ts';
import { settle, waitOption, type WaitOptions } from '../waiting.ts';

type Options = ClientOptions & WaitOptions & { force?: boolean };

export function addSleepCommands(program: Command): void {
  const add = (verb: 'sleep' | 'wake', description: string): Command =>
    clientCommand(program, verb, description)
      .argument('<tenant/name>', 'the cluster', parseClusterName)
      .addOption(waitOption())
      .action(async (name: ClusterName, options: Options) => {
        const api = await ApiClient.open(options);
        const cluster = await settle(
          api,
          await api.call('POST', `${clusterPath(name)}/${verb}`, { force: options.force }),
          options,
        );
        if (verb === 'sleep' && cluster?.sleepObstacle) throw new UserError(cluster.sleepObstacle);
        console.log(`${name.tenant}/${name.name} is ${cluster?.phase}.`);
      });
  add('sleep', "stop a cluster's pods and control plane, and keep its data").option(
    '--force',
    'also if pods that no controller owns are lost',
  );
  add('wake', 'wake a cluster, as any kubectl call does');
}
