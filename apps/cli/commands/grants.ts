import type { Command } from 'commander';
import type { NewApiKey } from '#libs/contract/keys';
import { ApiClient, clientCommand, type ClientOptions } from '../api-client.ts';
import { roleOption } from '../kubeconfigs.ts';
import { formatOption, printValue } from '../output.ts';
import { listPath, nameOf, partsOf, typeNamed, type Item } from '../resource-types.ts';
import { asNumberOrText } from '../waiting.ts';

type Options = ClientOptions & {
  output: string;
  role?: string;
  ttl?: string | number;
  group?: boolean;
  template?: string;
};

async function post(singular: string, tenant: string | undefined, body: object, options: Options): Promise<void> {
  const [type, scope] = [typeNamed(singular), partsOf(tenant)];
  const path = listPath(type, scope);
  const made = await (await ApiClient.open(options)).call<Item & Partial<NewApiKey>>('POST', path, body);
  const name = nameOf(type, made, scope);
  if (options.output === 'name') return console.log(name);
  if (options.output !== 'table') return printValue(made, options.output);
  if (!made.key) return console.log(`${singular} ${name} created`);
  // The key is alone on standard output, for KEY=$(…).
  console.error(`${singular} ${name} created. It is shown this once:`);
  console.log(made.key);
}

const person = (subject: string, { group, role }: Options): object => ({
  kind: group ? 'group' : 'user',
  subject,
  role,
});
const key = (name: string, { role, ttl }: Options): object => ({ name, role, ttl });

/** Adds to `create` the tenants, and all that gives access to them. */
export function addGrantCommands(create: Command): void {
  const making = (usage: string, description: string): Command =>
    clientCommand(create, usage, description).addOption(formatOption('name'));
  const makingKey = (usage: string, description: string): Command =>
    making(usage, description).option('--ttl <duration>', 'how long it is valid; by default 365d', asNumberOrText);
  const makingPerson = (usage: string, description: string): Command =>
    making(usage, description)
      .argument('<subject>', 'the user or the group, as ID tokens name it')
      .option('--group', 'the subject is a group');
  making('tenant <name>', 'create a tenant')
    .option('--template <name>', 'the template of its clusters')
    .action((name: string, options: Options) =>
      post('tenant', undefined, { name, template: options.template }, options),
    );
  makingKey('key <tenant> <name>', 'create an API key of a tenant, and print it')
    .addOption(roleOption('by default admin'))
    .action((tenant: string, name: string, options: Options) => post('key', tenant, key(name, options), options));
  makingKey('platform-key <name>', "create a platform administrator's key, and print it").action(
    (name: string, options: Options) => post('platform-key', undefined, key(name, options), options),
  );
  makingPerson('member <tenant>', 'give a user or a group a role in a tenant')
    .addOption(roleOption('what they may do').makeOptionMandatory())
    .action((tenant: string, subject: string, options: Options) =>
      post('member', tenant, person(subject, options), options),
    );
  makingPerson('administrator', 'make a user or a group a platform administrator').action(
    (subject: string, options: Options) => post('administrator', undefined, person(subject, options), options),
  );
}
