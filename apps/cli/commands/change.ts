import type { Command } from 'commander';
import type { Cluster } from '#libs/contract/clusters';
import { ApiClient, ApiError, clientCommand, type ClientOptions } from '../api-client.ts';
import { CLUSTERS, itemPath, PRICES, targetOf } from '../resource-types.ts';
import { settle, settleOrFail, waitOption, type WaitOptions } from '../waiting.ts';

type Options = ClientOptions & WaitOptions;

async function apply(options: Options & { filename: string[] }): Promise<void> {
  const documents = await (await import('../documents.ts')).readDocuments(options.filename);
  const api = await ApiClient.open(options);
  const clusters: Cluster[] = [];
  for (const { kind, name, path, body } of documents) {
    const reply = await api.send('PUT', path, body).catch((error: unknown) => {
      throw error instanceof ApiError ? new ApiError(error.status, `${name}: ${error.message}`) : error;
    });
    console.log(`${name} ${reply.status === 201 ? 'created' : 'configured'}`);
    const answer: unknown = await reply.json();
    if (kind === 'Cluster') clusters.push(answer as Cluster);
  }
  for (const cluster of clusters) await settleOrFail(api, cluster, options);
}

async function patch(first: string, second: string | undefined, options: Options & { patch: string }): Promise<void> {
  const { type, parts } = targetOf(first, second);
  const fields = (await import('../documents.ts')).parseFields(options.patch);
  const api = await ApiClient.open(options);
  const changed = await api.call('PATCH', itemPath(type, parts), fields);
  if (type === CLUSTERS) await settleOrFail(api, changed as Cluster, options);
  console.log(`${type.singular} ${parts.join('/')} configured`);
}

async function remove(first: string, second: string | undefined, options: Options): Promise<void> {
  if (first === PRICES && second === undefined) {
    await (await ApiClient.open(options)).send('DELETE', '/prices');
    return console.log('The prices are deleted.');
  }
  const { type, parts } = targetOf(first, second);
  const path = itemPath(type, parts);
  const api = await ApiClient.open(options);
  const reply = await api.send('DELETE', type.singular === 'capsule' ? `${path}?wait=${options.wait}` : path);
  const remaining =
    type === CLUSTERS ? await settle(api, (await reply.json()) as Cluster, options) : reply.status === 202;
  console.log(`${parts.join('/')} is ${remaining ? 'being deleted' : 'deleted'}.`);
}

export function addChangeCommands(program: Command): void {
  const naming = (command: Command): Command =>
    command
      .argument('<type>', "a cluster's TENANT/NAME, or a type as for get")
      .argument('[name]')
      .addOption(waitOption());
  clientCommand(program, 'apply', 'create or update tenants, clusters, templates, add-ons, versions and prices')
    .requiredOption(
      '-f, --filename <file...>',
      'YAML of one or more documents, or a directory of such files; - is standard input',
    )
    .addOption(waitOption())
    .action(apply);
  naming(clientCommand(program, 'patch', 'change some fields of a cluster, a tenant, a member or a version'))
    .requiredOption('-p, --patch <json>', 'the fields, as JSON or YAML')
    .action(patch);
  naming(clientCommand(program, 'delete', 'delete a cluster with its pods and volumes, or anything else')).action(
    remove,
  );
}
