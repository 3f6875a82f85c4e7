import { pipeline } from 'node:stream/promises';
import { Argument, type Command } from 'commander';
import { ApiClient, clientCommand, type ClientOptions } from '../api-client.ts';
import { checked } from '../parsers.ts';

async function request(method: string, path: string, options: ClientOptions & { data?: string }): Promise<void> {
  const data = options.data === undefined ? undefined : (await import('../documents.ts')).parseFields(options.data);
  const { body } = await (await ApiClient.open(options)).request(method, path, data);
  if (body) await pipeline(body, process.stdout, { end: false });
}

export function addApiCommand(program: Command): void {
  // After the server's address, anything but a slash could name another host.
  const path = checked((text) => text.startsWith('/'), 'Give a path that begins with a slash.');
  clientCommand(program, 'api', 'send any request to the REST API, and print the answer')
    .addArgument(new Argument('<method>').choices(['GET', 'POST', 'PUT', 'PATCH', 'DELETE']))
    .argument('<path>', 'such as /v1/tenants or /metrics', path)
    .option('-d, --data <json>', 'the body, as JSON or YAML')
    .action(request);
}
