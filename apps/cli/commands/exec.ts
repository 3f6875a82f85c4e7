import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { Command } from 'commander';
import type { Cluster } from '#libs/contract/clusters';
import type { Me } from '#libs/contract/session';
import { describeError, UserError } from '#libs/runtime/errors';
import { KUBECTL, programPath } from '#setup/programs';
import { ApiClient, clientCommand } from '../api-client.ts';
import { ChildCommand } from '../child-command.ts';
import { clusterPath, fullName, parseClusterName, type ClusterName } from '../cluster-name.ts';
import { EXIT, exitCodeOfSignal, Failure, hasExitCode } from '../exit-codes.ts';
import { issueKubeconfig, revokeKubeconfig, roleOption } from '../kubeconfigs.ts';
import { warn } from '../output.ts';
import { asNumberOrText, settle, settleOrFail, waitOption } from '../waiting.ts';
import { createWithTenant, withCreationOptions, type CreateOptions } from './create.ts';

type Options = CreateOptions & { ephemeral?: boolean; role?: string };
type Undo = [what: string, undo: () => Promise<unknown>];

function clusterOf(text: string, options: Options): ClusterName {
  const { ephemeral, version, template, fromSnapshot, nodeView, highAvailability } = options;
  if (!ephemeral && (version ?? template ?? fromSnapshot ?? nodeView ?? highAvailability))
    throw new Failure(EXIT.usage, 'The options that describe a new cluster need --ephemeral.');
  try {
    return parseClusterName(ephemeral && !text.includes('/') ? `${text}/exec-${randomBytes(4).toString('hex')}` : text);
  } catch (error) {
    throw new Failure(EXIT.usage, describeError(error));
  }
}

async function removeCluster(api: ApiClient, made: Cluster, wait: number): Promise<void> {
  const path = clusterPath(made);
  try {
    // If its ttl ran out meanwhile, the name may be another cluster's by now.
    if ((await api.call<Cluster>('GET', path)).id !== made.id) return;
    const remaining = await settle(api, await api.call('DELETE', path), { wait });
    console.error(`${fullName(made)} is ${remaining ? 'being deleted' : 'deleted'}.`);
  } catch (error) {
    if (!hasExitCode(error, EXIT.notFound)) throw error;
  }
}

/** The role edit may create a cluster, and would then have to leave it behind. */
async function requireRightToDelete(api: ApiClient, { tenant }: ClusterName): Promise<void> {
  const { platform, tenants } = await api.call<Me>('GET', '/me');
  if (!platform && !tenants.some(({ name, role }) => name === tenant && role === 'admin'))
    throw new UserError(`--ephemeral needs the role admin in ${tenant}, since it deletes the cluster.`);
}

/** Each step that leaves something behind adds to `undos`. Resolves to the command's exit code. */
async function prepareAndRun(name: ClusterName, child: ChildCommand, options: Options, undos: Undo[]): Promise<number> {
  const { signal } = child;
  const api = await ApiClient.open(options);
  if (options.ephemeral) {
    await requireRightToDelete(api, name);
    const made = await createWithTenant(api, name, options);
    // After a signal, whoever sent it will not wait for long.
    const remove = (): Promise<void> => removeCluster(api, made, signal.aborted ? 0 : options.wait);
    undos.push([`delete ${fullName(made)}, which expires at ${made.expiresAt}`, remove]);
    console.error(`${fullName(made)} is ${(await settleOrFail(api, made, { ...options, signal })).phase}.`);
  }
  const { text, path } = await issueKubeconfig(api, name, options);
  undos.push(['revoke the kubeconfig', () => revokeKubeconfig(api, path)]);
  const dir = await mkdtemp(join(tmpdir(), 'vcm-exec-'));
  undos.push([`remove ${dir}`, () => rm(dir, { recursive: true, force: true })]);
  const KUBECONFIG = join(dir, 'kubeconfig');
  await writeFile(KUBECONFIG, text, { mode: 0o600 });
  const PATH = [process.env.PATH, programPath(KUBECTL)].filter(Boolean).join(delimiter);
  // The key could do more than the kubeconfig, and for longer.
  const { VCM_TOKEN: _key, VCM_ADMIN_TOKEN: _adminKey, ...env } = process.env;
  return child.run({ ...env, PATH, KUBECONFIG, VCM_CLUSTER: fullName(name) });
}

async function exec(text: string, words: string[], options: Options): Promise<void> {
  const name = clusterOf(text, options);
  const child = new ChildCommand(words);
  const undos: Undo[] = [];
  let code = await prepareAndRun(name, child, options, undos).catch((error: unknown) => {
    if (child.signal.aborted) return exitCodeOfSignal(child.signal.reason as NodeJS.Signals);
    warn(describeError(error));
    return EXIT.execFailed;
  });
  for (const [what, undo] of undos.reverse()) {
    await undo().catch((error: unknown) => {
      warn(`Could not ${what}: ${describeError(error)}`);
      code ||= EXIT.execFailed;
    });
  }
  process.exitCode = code;
}

export function addExecCommand(program: Command): void {
  const command = clientCommand(program, 'exec', 'run a command with a kubeconfig of its own, and exit with its code')
    .argument('<tenant/name>', 'the cluster; with --ephemeral the tenant is enough')
    .argument('<command...>', 'after --')
    .option('--ephemeral', 'create the cluster first, and delete it afterwards')
    .addOption(roleOption())
    .option('--ttl <duration>', 'when the kubeconfig and an ephemeral cluster end at the latest', asNumberOrText, '2h');
  withCreationOptions(command).addOption(waitOption()).action(exec);
}
