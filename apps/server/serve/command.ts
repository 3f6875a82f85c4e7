import { Argument, type Command } from 'commander';
import { port } from '#apps/cli/parsers';
import { httpsUrl, serverSettings, setting, type ServerOptions } from '../settings/flags.ts';

export const ROLES = ['manager', 'syncer', 'gateway'] as const;
export type Role = (typeof ROLES)[number];

export interface ServeOptions extends ServerOptions {
  namespace: string;
  release: string;
  apiUrl?: string;
  metricsPort: number;
}

export function addServeCommand(program: Command): void {
  const command = program
    .command('serve')
    .description('run one replica of one part of vcm, as the Helm chart does')
    .addArgument(new Argument('<role>').choices(ROLES));
  const own = [
    setting('--namespace <name>', 'where vcm is installed in the super cluster').default('vcm'),
    setting('--release <name>', 'what its Services and ConfigMaps there are named after').default('vcm'),
    setting('--api-url <url>', "the REST API's address as users reach it").argParser(httpsUrl),
    setting('--metrics-port <port>', 'of /metrics and /healthz').argParser(port).default(9090),
  ];
  for (const option of [...own, ...serverSettings('0.0.0.0')]) command.addOption(option);
  command.action(async (role: Role, options: ServeOptions) => (await import('./run.ts')).serve(role, options));
}
