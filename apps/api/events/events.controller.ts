import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { Controller, Get, Headers, Res } from '@nestjs/common';
import { ApiProduces } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { clusterEvents } from '#libs/contract/clusters';
import { Caller, visibleTenants, type Principal } from '../auth/access.ts';
import { BearerStrategy } from '../auth/bearer.strategy.ts';
import { OidcStrategy } from '../auth/oidc.strategy.ts';
import { Operation } from '../http/operation.ts';
import { Problem } from '../http/problem.ts';
import { ClusterEvents, eventText } from './cluster-events.ts';

const RECHECK_MS = 5000;
const MOST_STREAMS = 20;

const scopeOf = (caller: Principal | undefined): string =>
  JSON.stringify(caller && [Boolean(caller.platform), [...caller.roles.keys()].sort()]);

@Controller('v1/events')
export class EventsController {
  private readonly open = new Map<string, number>();

  constructor(
    private readonly events: ClusterEvents,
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
    if (scopeOf(now) !== scopeOf(caller)) response.destroy();
    else if (!response.writableNeedDrain) response.write(':\n\n');
  }

  /** A reader that is slow gets each cluster's latest state, and holds no backlog. */
  private async follow(caller: Principal, response: ServerResponse, signal: AbortSignal): Promise<never> {
    const send = async (event: string): Promise<unknown> =>
      response.write(event) || once(response, 'drain', { signal });
    const unsent = new Map<string, string>();
    let news = Promise.withResolvers<void>();
    using following = await this.events.follow(visibleTenants(caller), (id, event) => {
      unsent.set(id, event);
      news.resolve();
    });
    signal.addEventListener('abort', () => news.resolve());
    for (const event of following.present) await send(event);
    await send(eventText('synced', {}));
    for (;;) {
      for (const [id, event] of unsent) {
        unsent.delete(id);
        await send(event);
      }
      signal.throwIfAborted();
      await news.promise;
      news = Promise.withResolvers();
    }
  }
}
