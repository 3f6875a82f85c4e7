import type { Command } from 'commander';
import type { Me, SignIn } from '#libs/contract/session';
import { describeError } from '#libs/runtime/errors';
import { ApiClient, clientCommand, type ClientOptions } from '../api-client.ts';
import { dropTokensOf } from '../connect/tokens.ts';
import { formatOption, printColumns, printValue, warn } from '../output.ts';
import { isSafeAddress, port } from '../parsers.ts';
import { changeLogins, readLogins, type Login } from '../sign-in/logins.ts';
import { chosenServer, requireServer } from '../sign-in/target.ts';

type LoginOptions = ClientOptions & { key?: boolean; callbackPort: number };

async function obtain(server: string, { key, callbackPort }: LoginOptions): Promise<Login> {
  const { oidc } = await new ApiClient(server).call<SignIn>('GET', '/sign-in');
  if (oidc && !key) return (await import('../sign-in/oidc.ts')).signIn(oidc, callbackPort);
  return { token: await (await import('../sign-in/read-key.ts')).readKey(server) };
}

async function login(url: string | undefined, options: LoginOptions): Promise<void> {
  const server = await requireServer({ ...options, server: url ?? options.server });
  if (!isSafeAddress(server)) warn(`${server} has no TLS, so the network can read your credential.`);
  const obtained = await obtain(server, options);
  const { name } = await new ApiClient(server, () => Promise.resolve(obtained.token)).call<Me>('GET', '/me');
  // Contexts must not go on acting as whoever was signed in before.
  await dropTokensOf(server);
  await changeLogins((logins) => {
    logins.servers[server] = obtained;
    logins.current = server;
  });
  console.log(`Signed in to ${server} as ${name}.`);
  const { VCM_TOKEN, VCM_SERVER, VCM_DATA_DIR } = process.env;
  if (VCM_TOKEN) warn('VCM_TOKEN is set, and is used in place of this sign-in.');
  if ((await chosenServer({ server: VCM_SERVER, dataDir: VCM_DATA_DIR })) !== server)
    warn(`${VCM_SERVER ? 'VCM_SERVER' : 'VCM_DATA_DIR'} is set, and names another server.`);
}

async function logout(url: string | undefined, options: ClientOptions): Promise<void> {
  const server = await requireServer({ ...options, server: url ?? options.server });
  if (!(await readLogins()).servers[server]) return console.log(`You are not signed in to ${server}.`);
  await dropTokensOf(server);
  const session = await changeLogins((logins) => {
    const ended = logins.servers[server];
    delete logins.servers[server];
    if (logins.current === server) delete logins.current;
    return ended?.session;
  });
  if (session)
    await (
      await import('../sign-in/oidc.ts')
    )
      .signOut(session)
      .catch((error: unknown) => warn(`${session.issuer} did not revoke the session: ${describeError(error)}`));
  console.log(`Signed out of ${server}.`);
}

async function whoami(options: ClientOptions & { output: string }): Promise<void> {
  const api = await ApiClient.open(options);
  const me = await api.call<Me>('GET', '/me');
  if (options.output === 'name') return console.log(me.name);
  if (options.output !== 'table') return printValue(me, options.output);
  console.log(`${me.name} at ${api.server}${me.platform ? ', a platform administrator' : ''}`);
  const roles = me.tenants.map(({ name, role }) => ({ tenant: name, role }));
  if (roles.length > 0) printColumns(['tenant', 'role'], roles);
}

export function addLoginCommands(program: Command): void {
  clientCommand(program, 'login [url]', 'sign in to a server, and use it from now on')
    .option('--key', 'with an API key, typed or on standard input, even if the server offers OIDC')
    .option('--callback-port <port>', 'where the browser comes back to, on 127.0.0.1', port, 18_000)
    .action(login);
  clientCommand(program, 'logout [url]', "forget a sign-in, and revoke its contexts' tokens").action(logout);
  clientCommand(program, 'whoami', 'show who the server takes you for, and your roles')
    .addOption(formatOption('name'))
    .action(whoami);
}
