import type { Command } from 'commander';
import type { WithNotices } from '#libs/contract/apply';
import type { Cluster } from '#libs/contract/clusters';
import { ApiClient, ApiError, clientCommand, type ClientOptions } from '../api-client.ts';
import { warn } from '../output.ts';
import { CLUSTERS, itemPath, targetOf, withTarget } from '../resource-types.ts';
import { settleOrFail, waitOption, type WaitOptions } from '../waiting.ts';

type Options = ClientOptions & WaitOptions;

async function apply(options: Options & { filename: string[] }): Promise<void> {
  const documents = await (await import('../documents.ts')).readDocuments(options.filename);
  const api = await ApiClient.open(options);
  const clusters: Cluster[] = [];
  for (const { kind, name, path, body } of documents) {
    const reply = await api.send('PUT', `${path}?apply=true`, body).catch((error: unknown) => {
      throw error instanceof ApiError ? new ApiError(error.status, `${name}: ${error.message}`) : error;
    });
    console.log(`${name} ${reply.status === 201 ? 'created' : 'configured'}`);
    const answer = (await reply.json()) as WithNotices<object>;
    for (const notice of answer.notices ?? []) warn(`${name}: ${notice}`);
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

export function addChangeCommands(program: Command): void {
  clientCommand(program, 'apply', 'create or update tenants, clusters, templates, add-ons, versions and prices')
    .requiredOption(
      '-f, --filename <file...>',
      'YAML of one or more documents, or a directory of such files; - is standard input',
    )
    .addOption(waitOption())
    .action(apply);
  withTarget(clientCommand(program, 'patch', 'change some fields of a cluster, a tenant, a member or a version'))
    .addOption(waitOption())
    .requiredOption('-p, --patch <json>', 'the fields, as JSON or YAML')
    .action(patch);
}
