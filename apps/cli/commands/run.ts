import { randomBytes } from 'node:crypto';
import { pipeline } from 'node:stream/promises';
import { InvalidArgumentError, Option, type Command } from 'commander';
import type { Capsule, ExecResult } from '#libs/contract/capsules';
import type { Cluster } from '#libs/contract/clusters';
import { UserError } from '#libs/runtime/errors';
import { until } from '#libs/runtime/until';
import { ApiClient, clientCommand, queryOf, type ClientOptions } from '../api-client.ts';
import { clusterPath, parseClusterName, type ClusterName } from '../cluster-name.ts';
import { exitCodeOfSignal } from '../exit-codes.ts';
import { withProgress } from '../progress.ts';
import { itemPath, partsOf, typeNamed } from '../resource-types.ts';
import { asNumberOrText, waitOption, type WaitOptions } from '../waiting.ts';

interface RunOptions extends ClientOptions, WaitOptions {
  cluster?: ClusterName;
  name?: string;
  env?: Record<string, string>;
  cpu?: string | number;
  memory?: string | number;
  detach?: boolean;
  port?: number[];
  restart?: string;
}

function addVariable(text: string, before: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name || value === undefined) throw new InvalidArgumentError('Give NAME=VALUE.');
  return { ...before, [name]: value };
}

async function onlyCluster(api: ApiClient): Promise<ClusterName> {
  const [first, ...others] = await api.list<Cluster>('/clusters');
  if (!first || others.length > 0) throw new UserError('Name a cluster with --cluster TENANT/NAME, or in VCM_CLUSTER.');
  return first;
}

async function printLogs(api: ApiClient, path: string, query: Record<string, string | undefined>): Promise<void> {
  const { body } = await api.send('GET', `${path}/logs?${queryOf(query)}`);
  if (body) await pipeline(body, process.stdout, { end: false });
}

async function started(api: ApiClient, path: string, first: Capsule, { wait }: WaitOptions): Promise<Capsule> {
  let capsule = first;
  const deadline = Date.now() + wait * 1000;
  await withProgress(`${first.name} to start`, async () => {
    while (capsule.state === 'Pending' && !capsule.message && Date.now() < deadline)
      capsule = await api.call('GET', `${path}?wait=5`);
  });
  if (capsule.state === 'Pending' && wait > 0)
    throw new UserError(`${capsule.name} does not start: ${capsule.message ?? 'it is still Pending'}`);
  return capsule;
}

/** Resolves to its exit code. */
async function attach(api: ApiClient, path: string): Promise<number> {
  await printLogs(api, path, { follow: 'true' });
  const ending = async (): Promise<{ exitCode: number } | undefined> => {
    const { state, message, containers } = await api.call<Capsule>('GET', path);
    const exitCode = containers[0]?.exitCode;
    if (exitCode === 128 && message) console.error(message);
    if (exitCode !== undefined) return { exitCode };
    if (state !== 'Running' && state !== 'Pending') throw new UserError(`The capsule is ${state}. ${message ?? ''}`);
    return undefined;
  };
  return (await until('the capsule to end', ending, { timeoutMs: Infinity, isFatal: () => true })).exitCode;
}

async function run(image: string, command: string[], options: RunOptions): Promise<void> {
  const { name = `run-${randomBytes(4).toString('hex')}`, env, cpu, memory, port: ports, restart, detach } = options;
  if (restart && !detach) throw new UserError('--restart needs --detach.');
  const api = await ApiClient.open(options);
  const cluster = options.cluster ?? (await onlyCluster(api));
  const [all, containers] = [
    `${clusterPath(cluster)}/capsules`,
    [{ image, command: command.length > 0 ? command : undefined, env, cpu, memory, ports }],
  ];
  const [path, created] = [`${all}/${name}`, await api.call<Capsule>('POST', all, { name, containers, restart })];
  if (detach)
    return console.log(`${cluster.tenant}/${cluster.name}/${(await started(api, path, created, options)).name}`);
  const remove = (): Promise<unknown> => api.send('DELETE', path);
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.once(signal, () => void remove().finally(() => process.exit(exitCodeOfSignal(signal))));
  process.exitCode = await started(api, path, created, options)
    .then(() => attach(api, path))
    .finally(remove);
}

export function addCapsuleCommands(program: Command): void {
  clientCommand(program, 'run', 'run a container, print its output, and exit with its code')
    .argument('<image>')
    .argument('[command...]', "after --, in place of the image's entry point")
    .addOption(
      new Option('-c, --cluster <tenant/name>', 'by default your only one')
        .env('VCM_CLUSTER')
        .argParser(parseClusterName),
    )
    .option('--name <name>', "the capsule's")
    .option('-e, --env <name=value>', 'may be repeated', addVariable)
    .option('--cpu <cores>', 'such as 2 or 250m', asNumberOrText)
    .option('--memory <size>', 'such as 512Mi', asNumberOrText)
    .option('-d, --detach', 'leave it running, and print its name')
    .option('-p, --port <port>', 'may be repeated', (text, before?: number[]) => [...(before ?? []), Number(text)])
    .addOption(new Option('--restart <when>').choices(['Never', 'OnFailure', 'Always']))
    .addOption(waitOption(300))
    .action(run);

  const capsule = program.command('capsule').description('work with a capsule; see also run, get and delete');
  const about = (usage: string, description: string): Command =>
    clientCommand(capsule, usage, description).argument('<tenant/cluster/name>', 'the capsule', (name) =>
      itemPath(typeNamed('capsule'), partsOf(name)),
    );
  type Options = ClientOptions & WaitOptions & { container?: string; follow?: boolean; tail?: string };
  for (const verb of ['start', 'stop']) {
    about(verb, `${verb} it`)
      .addOption(waitOption())
      .action(async (path: string, options: Options) => {
        const { name, state, message } = await (
          await ApiClient.open(options)
        ).call<Capsule>('POST', `${path}/${verb}?wait=${options.wait}`);
        console.log(`${name} is ${state}.${message ? ` ${message}` : ''}`);
      });
  }
  about('logs', "print a container's output")
    .option('--container <name>')
    .option('-f, --follow')
    .option('--tail <lines>')
    .action(async (path: string, options: Options) =>
      printLogs(await ApiClient.open(options), path, {
        container: options.container,
        follow: options.follow?.toString(),
        lines: options.tail,
      }),
    );
  about('exec', 'run a command in a container, and exit with its code')
    .argument('<command...>', 'after --')
    .option('--container <name>')
    .action(async (path: string, command: string[], options: Options) => {
      const { stdout, stderr, exitCode } = await (
        await ApiClient.open(options)
      ).call<ExecResult>('POST', `${path}/exec`, { command, container: options.container });
      process.stdout.write(stdout);
      process.stderr.write(stderr);
      process.exitCode = exitCode;
    });
}
