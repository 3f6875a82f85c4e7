import { setTimeout as sleep } from 'node:timers/promises';
import { Option, type Command } from 'commander';
import type { Cluster } from '#libs/contract/clusters';
import type { Page, ProblemDetails } from '#libs/contract/common';
import { describeError, UserError } from '#libs/runtime/errors';
import { findDataDir, layoutOf, readValue } from './local-instance.ts';

export interface ClientOptions {
  server?: string;
  dataDir?: string;
}

export const dataDirOption = (): Option =>
  new Option('--data-dir <dir>', 'use the local vcm with this data directory, not the last one started').env(
    'VCM_DATA_DIR',
  );

/** A command that calls the REST API. */
export function clientCommand(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .addOption(new Option('--server <url>', 'the REST API, with a key in VCM_TOKEN').env('VCM_SERVER'))
    .addOption(dataDirOption());
}

export const queryOf = (given: Record<string, string | undefined>): string =>
  new URLSearchParams(
    Object.entries(given).filter((entry): entry is [string, string] => entry[1] !== undefined),
  ).toString();

export class ApiError extends UserError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export class ApiClient {
  private constructor(
    private readonly server: string,
    private readonly token: string,
  ) {}

  static async open(options: ClientOptions): Promise<ApiClient> {
    const layout = layoutOf(await findDataDir(options.dataDir));
    const local = await readValue(layout.address);
    const server = options.server?.replace(/\/+$/, '') ?? local;
    if (!server) throw new UserError('No vcm has been started here. Run "npm start", or name one with --server.');
    // The saved key goes to no server but its own.
    const saved = server === local ? await readValue(layout.token) : undefined;
    const token = (process.env.VCM_TOKEN || process.env.VCM_ADMIN_TOKEN || saved)?.trim();
    if (!token || /[^!-~]/.test(token)) throw new UserError(`Set VCM_TOKEN to an API key for ${server}.`);
    return new ApiClient(server, token);
  }

  async send(method: string, path: string, body?: object): Promise<Response> {
    const headers = { authorization: `Bearer ${this.token}`, 'content-type': 'application/json' };
    const reply = await fetch(`${this.server}/v1${path}`, { method, headers, body: JSON.stringify(body) }).catch(
      (error: unknown) => {
        throw new UserError(`Cannot reach vcm at ${this.server}: ${describeError(error)}. Is it running?`);
      },
    );
    if (reply.ok) return reply;
    const problem = (await reply.json().catch(() => ({}))) as Partial<ProblemDetails>;
    throw new ApiError(reply.status, problem.detail ?? `${this.server} answered with HTTP ${reply.status}.`);
  }

  async call<Result>(method: string, path: string, body?: object): Promise<Result> {
    return (await (await this.send(method, path, body)).json()) as Result;
  }

  async list<Item>(path: string): Promise<Item[]> {
    const items: Item[] = [];
    for (let after: string | undefined = ''; after !== undefined;) {
      const page: Page<Item> = await this.call('GET', `${path}?limit=1000&after=${encodeURIComponent(after)}`);
      items.push(...page.items);
      after = page.next;
    }
    return items;
  }

  /** Each cluster as it is, and then as it changes, for ever. After a break it begins again. */
  async *clusterEvents(): AsyncGenerator<{ cluster: Cluster; isDeleted: boolean }> {
    const { EventSourceParserStream } = await import('eventsource-parser/stream');
    for (let isFirst = true; ;) {
      try {
        const { body } = await this.send('GET', '/events');
        isFirst = false;
        for await (const { event, data } of body
          ?.pipeThrough(new TextDecoderStream())
          .pipeThrough(new EventSourceParserStream()) ?? []) {
          if (event !== 'synced') yield { cluster: JSON.parse(data) as Cluster, isDeleted: event === 'deleted' };
        }
      } catch (error) {
        if (isFirst || (error instanceof ApiError && error.status < 500)) throw error;
      }
      await sleep(1000);
    }
  }
}
