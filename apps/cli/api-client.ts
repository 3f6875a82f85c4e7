import { setTimeout as sleep } from 'node:timers/promises';
import { Option, type Command } from 'commander';
import type { Cluster } from '#libs/contract/clusters';
import type { Page, ProblemDetails } from '#libs/contract/common';
import { describeError } from '#libs/runtime/errors';
import { EXIT, Failure } from './exit-codes.ts';
import { warn } from './output.ts';
import { PROGRAM } from './program-name.ts';
import { findTarget, type ClientOptions } from './sign-in/target.ts';

export type { ClientOptions };

const PAGE_SIZE = 1000;

export const dataDirOption = (): Option =>
  new Option('--data-dir <dir>', 'use the local vcm with this data directory, not the last one started').env(
    'VCM_DATA_DIR',
  );

/** A command that calls the REST API. */
export function clientCommand(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .addOption(new Option('--server <url>', 'the REST API; by default the one last signed in to').env('VCM_SERVER'))
    .addOption(dataDirOption());
}

export const queryOf = (given: Record<string, string | undefined>): string =>
  new URLSearchParams(
    Object.entries(given).filter((entry): entry is [string, string] => entry[1] !== undefined),
  ).toString();

function exitCodeOf(status: number): number {
  if (status === 401 || status === 403) return EXIT.denied;
  if (status === 404) return EXIT.notFound;
  return status === 429 || status >= 500 ? EXIT.unavailable : EXIT.failed;
}

export class ApiError extends Failure {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(exitCodeOf(status), message);
  }
}

export class ApiClient {
  /** `token` is asked before each request, since a command may outlast an ID token. */
  constructor(
    readonly server: string,
    private readonly token?: () => Promise<string>,
  ) {}

  static async open(options: ClientOptions): Promise<ApiClient> {
    const { server, token } = await findTarget(options);
    return new ApiClient(server, token);
  }

  /** `path` is whole, where that of the other methods is below /v1. */
  async request(method: string, path: string, body?: object): Promise<Response> {
    const token = await this.token?.();
    const headers = { ...(token && { authorization: `Bearer ${token}` }), 'content-type': 'application/json' };
    const reply = await fetch(this.server + path, { method, headers, body: JSON.stringify(body) }).catch(
      (error: unknown) => {
        const message = `Cannot reach vcm at ${this.server}: ${describeError(error)}. Is it running?`;
        throw new Failure(EXIT.unavailable, message);
      },
    );
    if (reply.ok) return reply;
    const problem = (await reply.json().catch(() => ({}))) as Partial<ProblemDetails>;
    const detail = problem.detail ?? `${this.server} answered with HTTP ${reply.status}.`;
    const remedy = reply.status === 401 ? ` To sign in, run "${PROGRAM} login ${this.server}".` : '';
    throw new ApiError(reply.status, detail + remedy);
  }

  send(method: string, path: string, body?: object): Promise<Response> {
    return this.request(method, `/v1${path}`, body);
  }

  async call<Result>(method: string, path: string, body?: object): Promise<Result> {
    const reply = await this.send(method, path, body);
    return (await reply.json().catch(() => {
      throw new Failure(EXIT.unavailable, `${this.server} did not answer in JSON. Is it the address of vcm?`);
    })) as Result;
  }

  async list<Item>(path: string, filters: Record<string, string | undefined> = {}, most = Infinity): Promise<Item[]> {
    const items: Item[] = [];
    let after: string | undefined;
    do {
      const limit = String(Math.min(PAGE_SIZE, most - items.length));
      const page: Page<Item> & { truncated?: boolean } = await this.call(
        'GET',
        `${path}?${queryOf({ ...filters, limit, after })}`,
      );
      items.push(...page.items);
      if (page.truncated) warn('There are more than these. kubectl lists them all.');
      after = page.next;
    } while (after !== undefined && items.length < most);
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
        if (isFirst || (error instanceof Failure && error.exitCode !== EXIT.unavailable)) throw error;
      }
      await sleep(1000);
    }
  }
}
