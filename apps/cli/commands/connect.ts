import type { Command } from 'commander';
import { ApiClient, clientCommand, type ClientOptions } from '../api-client.ts';
import { fullName, parseClusterName, type ClusterName } from '../cluster-name.ts';
import { execCredential, PLUGIN_COMMAND } from '../connect/plugin.ts';
import { cacheToken, currentToken, dropToken, issueToken, type Connection } from '../connect/tokens.ts';
import { revokeKubeconfig, roleOption, type KubeconfigRequest } from '../kubeconfigs.ts';
import { warn } from '../output.ts';
import { checked } from '../parsers.ts';
import { PROGRAM } from '../program-name.ts';
import { findTarget, serverAddress } from '../sign-in/target.ts';
import { asNumberOrText } from '../waiting.ts';

type Options = ClientOptions & KubeconfigRequest & { kubeconfig?: string; context?: string; switch?: boolean };

async function connect(cluster: ClusterName, options: Options): Promise<void> {
  const { addContext } = await import('../connect/contexts.ts');
  const { server, dataDir, source, token } = await findTarget(options);
  const api = new ApiClient(server, token);
  const { role, ttl, kubeconfig, context: name = `vcm:${fullName(cluster)}` } = options;
  const connection: Connection = { server, dataDir: source === 'local' ? dataDir : undefined, cluster, role, ttl };
  const [issued, entry] = await issueToken(api, connection);
  const context = { name, connection, cluster: entry, makeCurrent: options.switch === true };
  const { path, replaced } = await addContext(kubeconfig, context).catch(async (error: unknown) => {
    await revokeKubeconfig(api, issued.path);
    throw error;
  });
  if (replaced) await dropToken(replaced);
  await cacheToken(connection, issued);
  console.log(`The context ${name} is in ${path}${options.switch ? ', and is now the current one' : ''}.`);
  if (source === 'environment')
    warn(
      `Your key is not stored. To renew its token, the context needs VCM_SERVER and VCM_TOKEN, or "${PROGRAM} login".`,
    );
}

async function disconnect(cluster: ClusterName, { kubeconfig, server, context }: Options): Promise<void> {
  const { removeContexts } = await import('../connect/contexts.ts');
  const only = { server: server && serverAddress(server), name: context };
  for (const { name, file, connection } of await removeContexts(kubeconfig, cluster, only)) {
    await dropToken(connection);
    console.log(`The context ${name} is removed from ${file.path}.`);
  }
}

export function addConnectCommands(program: Command): void {
  const inKubeconfig = (command: Command): Command =>
    command
      .argument('<tenant/name>', 'the cluster', parseClusterName)
      .option('--kubeconfig <file>', 'by default $KUBECONFIG, or ~/.kube/config');
  const contextName = checked((text) => /^\P{Cc}+$/u.test(text), 'Give a name.');
  inKubeconfig(clientCommand(program, 'connect', 'add a context to your kubeconfig, which renews its own token'))
    .option('--context <name>', 'by default vcm:TENANT/NAME', contextName)
    .option('--no-switch', 'leave the current context as it is')
    .addOption(roleOption())
    .option('--ttl <duration>', 'how long each token is valid', asNumberOrText, '1h')
    .action(connect);
  inKubeconfig(program.command('disconnect').description("remove a cluster's contexts, and revoke their tokens"))
    .option('--context <name>', 'only the one that was made with this name')
    .option('--server <url>', 'only those of this server')
    .action(disconnect);
  // Its flags have no variables: the shell that kubectl runs in must not change what a context means.
  program
    .command(PLUGIN_COMMAND, { hidden: true })
    .argument('<tenant/name>', 'the cluster', parseClusterName)
    .requiredOption('--server <url>', 'the REST API', serverAddress)
    .option('--data-dir <dir>')
    .addOption(roleOption())
    .option('--ttl <duration>', 'how long each token is valid', asNumberOrText)
    .action(async (cluster: ClusterName, options: Omit<Connection, 'cluster'>) =>
      console.log(JSON.stringify(execCredential(await currentToken({ ...options, cluster })))),
    );
}
