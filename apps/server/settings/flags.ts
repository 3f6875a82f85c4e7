import { isIP } from 'node:net';
import { resolve } from 'node:path';
import { Option } from 'commander';
import { checked, isSafeAddress, port } from '#apps/cli/parsers';

export const address = checked(isIP, 'Give an IP address.');
export const httpsUrl = (text: string): string =>
  checked(() => URL.parse(text)?.protocol === 'https:', 'Give an https:// address.')(text).replace(/\/+$/, '');
const issuerUrl = checked(isSafeAddress, 'Give an https:// address.');
const days = (text: string): number =>
  Number(checked(() => /^[1-9]\d{0,4}$/.test(text), 'Give a whole number of days.')(text));
const seconds = (text: string): number =>
  Number(checked(() => /^[1-9]\d{1,7}$/.test(text), 'Give a whole number of seconds, from 10.')(text));
const yesOrNo = (text: string): boolean =>
  checked(() => /^(true|false)$/.test(text), 'Give true or false.')(text) === 'true';
const snapshotStore = (text: string): string =>
  text === 'database' || /^s3:\/\/[a-z0-9]/.test(text)
    ? text
    : resolve(checked(() => !text.includes('://'), 'Give a directory, s3://BUCKET/PREFIX, or "database".')(text));
const dnsServer = checked((text) => isIP(text) || isIP(text.replace(/^\[|\]?:\d+$/g, '')), 'Give IP or IP:PORT.');

/** Every flag is a variable too: --data-dir is VCM_DATA_DIR. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`VCM_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

/** What the manager, the syncer and the gateway are told, whether they run in one process or in many. */
export interface ServerOptions {
  port: number;
  host: string;
  tlsDir?: string;
  gatewayPort: number;
  gatewayHost: string;
  gatewayUrl?: string;
  agentPort: number;
  superKubeconfig?: string;
  advertiseAddress?: string;
  controlPlane?: string;
  dnsUpstreams?: string[];
  helperImage?: string;
  policy?: string;
  oidcIssuer?: string;
  oidcClientId?: string;
  oidcUsernameClaim: string;
  oidcGroupsClaim: string;
  snapshotStore?: string;
  certificateSeconds: number;
  gitops?: boolean;
  allowOpenNetwork?: boolean;
  auditDays: number;
  logLevel: string;
}

export const serverSettings = (host: string): Option[] => [
  setting('--port <port>', 'of the REST API').argParser(port).default(8080),
  setting('--host <ip>', 'where the REST API listens').argParser(address).default(host),
  setting('--tls-dir <dir>', 'holds tls.crt and tls.key for the REST API'),
  setting('--gateway-port <port>', 'of the gateway').argParser(port).default(8443),
  setting('--gateway-host <ip>', 'where the gateway listens').argParser(address).default(host),
  setting('--gateway-url <url>', "the gateway's address in kubeconfigs").argParser(httpsUrl),
  setting('--agent-port <port>', 'where control planes in pods call the syncer').argParser(port).default(8444),
  setting('--super-kubeconfig <file>', 'the super cluster'),
  setting('--advertise-address <ip>', 'where pods reach this process').argParser(address),
  setting('--control-plane <file>', 'the images, volumes and placement of control planes in pods, as YAML'),
  setting('--dns-upstreams <list>', "the DNS servers for names outside a cluster; by default the machine's").argParser(
    (text) => text.split(',').map(dnsServer),
  ),
  setting('--helper-image <image>', 'an image with sh, for pods that have a subdomain'),
  setting('--policy <file>', 'what tenants may do beyond the defaults, as YAML'),
  setting('--oidc-issuer <url>', 'accept ID tokens of this OpenID Connect provider').argParser(issuerUrl),
  setting('--oidc-client-id <id>', 'the audience that ID tokens must have'),
  setting('--oidc-username-claim <claim>', 'what names a user').default('email'),
  setting('--oidc-groups-claim <claim>', "what lists a user's groups").default('groups'),
  setting('--snapshot-store <place>', 'a directory, s3://BUCKET/PREFIX, or "database"').argParser(snapshotStore),
  setting('--certificate-seconds <seconds>', "the life of control planes' certificates")
    .argParser(seconds)
    .default(365 * 86_400),
  setting('--gitops [on]', 'follow VirtualCluster and ClusterVersion resources in the super cluster: true or false')
    .argParser(yesOrNo)
    .preset('true'),
  setting('--allow-open-network [on]', 'serve several tenants though the super cluster does not enforce NetworkPolicy')
    .argParser(yesOrNo)
    .preset('true'),
  setting('--audit-days <days>', 'how long the audit log is kept').argParser(days).default(90),
  setting('--log-level <level>', 'the least that is logged')
    .choices(['debug', 'info', 'warn', 'error'])
    .default('info'),
];
