import type { Command } from 'commander';
import { ApiClient, clientCommand, queryOf, type ClientOptions } from '../api-client.ts';
import { clusterPath, parseClusterName, type ClusterName } from '../cluster-name.ts';

export function addLogsCommand(program: Command): void {
  clientCommand(program, 'logs', "print the log of a program of a cluster's control plane")
    .argument('<tenant/name>', 'the cluster', parseClusterName)
    .argument('[program]', 'kube-apiserver, kube-controller-manager, etcd or coredns', 'kube-apiserver')
    .option('--tail <lines>', 'how many of the last lines', '200')
    .option('--replica <number>', 'of a highly available cluster', '0')
    .action(async (cluster: ClusterName, name: string, options: ClientOptions & { tail: string; replica: string }) => {
      const query = queryOf({ program: name, lines: options.tail, replica: options.replica });
      const reply = await (await ApiClient.open(options)).send('GET', `${clusterPath(cluster)}/logs?${query}`);
      process.stdout.write(await reply.text());
    });
}
