import { getServers } from 'node:dns';
import { isIP } from 'node:net';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { DEFAULT_DATA_DIR } from '../local-instance.ts';

export interface UpOptions {
  dataDir: string;
  port: number;
  host: string;
  gatewayPort: number;
  gatewayHost: string;
  gatewayUrl?: string;
  superKubeconfig?: string;
  advertiseAddress?: string;
  dnsUpstreams: string[];
  helperImage?: string;
  policy?: string;
  oidcIssuer?: string;
  oidcClientId?: string;
  oidcUsernameClaim: string;
  oidcGroupsClaim: string;
  auditDays: number;
  logLevel: string;
}

/** A parser that takes a value as it is, if `isValid` does. */
function checked(isValid: (text: string) => unknown, help: string): (text: string) => string {
  return (text) => {
    if (!isValid(text)) throw new InvalidArgumentError(help);
    return text;
  };
}

const isPort = (text: string): boolean => /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65_535;
const port = (text: string): number => Number(checked(isPort, 'Give a port from 1 to 65535.')(text));
const address = checked(isIP, 'Give an IP address.');
const httpsUrl = (text: string): string =>
  checked(() => URL.parse(text)?.protocol === 'https:', 'Give an https:// address.')(text).replace(/\/+$/, '');
const issuerUrl = checked(
  (text) => URL.canParse(text) && /^(https:\/\/|http:\/\/(127\.0\.0\.1|localhost)(:\d+)?(\/|$))/.test(text),
  'Give an https:// address.',
);
const days = (text: string): number =>
  Number(checked(() => /^[1-9]\d{0,4}$/.test(text), 'Give a whole number of days.')(text));
const dnsServer = checked((text) => isIP(text) || isIP(text.replace(/^\[|\]?:\d+$/g, '')), 'Give IP or IP:PORT.');

/** Every flag is a variable too: --data-dir is VCM_DATA_DIR. */
function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`VCM_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

const settings = (): Option[] => [
  setting('--data-dir <dir>', 'where everything is stored')
    .argParser(checked(Boolean, 'Name a directory.'))
    .default(DEFAULT_DATA_DIR),
  setting('--port <port>', 'of the REST API').argParser(port).default(8080),
  setting('--host <ip>', 'where the REST API listens').argParser(address).default('127.0.0.1'),
  setting('--gateway-port <port>', 'of the gateway').argParser(port).default(8443),
  setting('--gateway-host <ip>', 'where the gateway listens').argParser(address).default('127.0.0.1'),
  setting('--gateway-url <url>', "the gateway's address in kubeconfigs").argParser(httpsUrl),
  setting('--super-kubeconfig <file>', 'use this super cluster, not the embedded one'),
  setting('--advertise-address <ip>', 'where pods reach this machine').argParser(address),
  setting('--dns-upstreams <list>', 'the DNS servers for names outside a cluster')
    .argParser((text) => text.split(',').map(dnsServer))
    .default(getServers(), "this machine's"),
  setting('--helper-image <image>', 'an image with sh, for pods that have a subdomain'),
  setting('--policy <file>', 'what tenants may do beyond the defaults, as YAML'),
  setting('--oidc-issuer <url>', 'accept ID tokens of this OpenID Connect provider').argParser(issuerUrl),
  setting('--oidc-client-id <id>', 'the audience that ID tokens must have'),
  setting('--oidc-username-claim <claim>', 'what names a user').default('email'),
  setting('--oidc-groups-claim <claim>', "what lists a user's groups").default('groups'),
  setting('--audit-days <days>', 'how long the audit log is kept').argParser(days).default(90),
  setting('--log-level <level>', 'the least that is logged')
    .choices(['debug', 'info', 'warn', 'error'])
    .default('info'),
];

export function addUpCommand(program: Command): void {
  const command = program.command('up').description('run the manager, the gateway and the syncer, until Ctrl-C');
  for (const option of settings()) command.addOption(option);
  // The server's code takes a second to load, which no other command should pay.
  command.action(async (options: UpOptions) => (await import('../up/run.ts')).runUntilStopped(options));
}
