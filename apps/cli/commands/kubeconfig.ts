import { open } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { describeError, UserError } from '#libs/runtime/errors';
import { ApiClient, clientCommand, type ClientOptions } from '../api-client.ts';
import { parseClusterName, type ClusterName } from '../cluster-name.ts';
import { issueKubeconfig, roleOption, type KubeconfigRequest } from '../kubeconfigs.ts';
import { PROGRAM } from '../program-name.ts';
import { asNumberOrText } from '../waiting.ts';

/** Through the path as it is: it may be a link, a pipe or /dev/stdout. */
async function writeForOwner(path: string, text: string): Promise<void> {
  await using file = await open(path, 'w', 0o600);
  if ((await file.stat()).isFile()) await file.chmod(0o600);
  await file.writeFile(text);
}

/** Returns the file's whole path. */
export async function saveKubeconfig(file: string, text: string): Promise<string> {
  await writeForOwner(file, text).catch((error: unknown) => {
    throw new UserError(
      `Cannot write ${file}: ${describeError(error)}. "${PROGRAM} kubeconfig" gives another kubeconfig.`,
    );
  });
  return resolve(file);
}

export function addKubeconfigCommand(program: Command): void {
  clientCommand(program, 'kubeconfig', 'issue a kubeconfig, and print it')
    .argument('<tenant/name>', 'the cluster', parseClusterName)
    .addOption(roleOption())
    .option('--ttl <duration>', 'how long it is valid, such as 12h; by default 30d', asNumberOrText)
    .option('--file <path>', 'write it to a file that only you can read')
    .action(async (cluster: ClusterName, options: ClientOptions & KubeconfigRequest & { file?: string }) => {
      const { text } = await issueKubeconfig(await ApiClient.open(options), cluster, options);
      if (options.file) console.log(await saveKubeconfig(options.file, text));
      else process.stdout.write(text);
    });
}
