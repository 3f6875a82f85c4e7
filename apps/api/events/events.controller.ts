import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { Controller, Get, Headers, Res } from '@nestjs/common';
import { ApiProduces } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { clusterEvents } from '#libs/contract/clusters';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import type { ClusterRecord } from '#libs/domain/cluster';
import { Caller, type Principal } from '../auth/access.ts';
import { BearerStrategy } from '../auth/bearer.strategy.ts';
import { OidcStrategy } from '../auth/oidc.strategy.ts';
import { showCluster } from '../clusters/show-cluster.ts';
import { Operation } from '../http/operation.ts';
import { Problem } from '../http/problem.ts';
import { Settings } from '../settings.ts';

const RECHECK_MS = 5000;
const MOST_STREAMS = 20;

const reachOf = (caller: Principal | undefined): string =>
  JSON.stringify(caller && [Boolean(caller.platform), [...caller.roles.keys()].sort()]);

@Controller('v1/events')
export class EventsController {
  private readonly open = new Map<string, number>();

  constructor(
    private readonly directory: ClusterDirectory,
    private readonly settings: Settings,
    private readonly keys: BearerStrategy,
    private readonly idTokens: OidcStrategy,
  ) {}

  @Get()
  @ApiProduces('text/event-stream')
  @Operation({
    summary: 'Follow your clusters, as server-sent events',
    needs: 'sign-in',
    returns: clusterEvents,
    fails: { 429: 'You follow too many streams.' },
  })
  async streamEvents(
    @Caller() caller: Principal,
    @Headers('authorization') authorization: string,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    if (this.count(caller, 0) >= MOST_STREAMS)
      throw new Problem(429, `You may follow ${MOST_STREAMS} streams at a time.`);
    const { raw: response } = reply.hijack();
    if (response.destroyed) return;
    const closed = new AbortController();
    this.count(caller, 1);
    const recheck = setInterval(() => void this.endUnlessEntitled(caller, authorization, response), RECHECK_MS);
    response
      .once('close', () => closed.abort())
      .writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store', 'x-accel-buffering': 'no' });
    await this.follow(caller, response, closed.signal).catch(() => response.destroy());
    clearInterval(recheck);
    this.count(caller, -1);
  }

  private count({ name }: Principal, change: number): number {
    const count = (this.open.get(name) ?? 0) + change;
    if (count > 0) this.open.set(name, count);
    else this.open.delete(name);
    return count;
  }

  private async endUnlessEntitled(caller: Principal, authorization: string, response: ServerResponse): Promise<void> {
    const token = authorization.replace(/^\S+ +/, '');
    const now = await this.keys
      .validate(token)
      .then((key) => key ?? this.idTokens.validate(token))
      .catch(() => undefined);
    if (reachOf(now) !== reachOf(caller)) response.destroy();
    else if (!response.writableNeedDrain) response.write(':\n\n');
  }

  /** A reader that is slow gets each cluster's latest state, and holds no backlog. */
  private async follow({ platform, roles }: Principal, response: ServerResponse, signal: AbortSignal): Promise<never> {
    const isVisible = (record: ClusterRecord | undefined): record is ClusterRecord =>
      Boolean(record?.tenantId && (platform || roles.has(record.tenantId)));
    const send = async (event: string, data: object): Promise<unknown> =>
      response.write(`event: ${event}\ndata: ${JSON.stringify(data)}\n\n`) || once(response, 'drain', { signal });
    const changed = new Map<string, ClusterRecord>();
    let wake = Promise.withResolvers<void>();
    await this.directory.refresh();
    signal.throwIfAborted();
    const stopListening = this.directory.onChange((id, previous) => {
      const record = this.directory.get(id) ?? previous;
      if (isVisible(record)) changed.set(id, record);
      wake.resolve();
    });
    signal.addEventListener('abort', () => [stopListening, wake.resolve].forEach((end) => end()));
    for (const record of this.directory.all().filter(isVisible).toArray())
      await send('cluster', showCluster(record, this.settings));
    await send('synced', {});
    for (;;) {
      for (const [id, record] of changed) {
        changed.delete(id);
        await send(this.directory.get(id) ? 'cluster' : 'deleted', showCluster(record, this.settings));
      }
      signal.throwIfAborted();
      await wake.promise;
      wake = Promise.withResolvers();
    }
  }
}
