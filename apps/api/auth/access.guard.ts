import { Injectable, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { AuthGuard } from '@nestjs/passport';
import type { FastifyReply } from 'fastify';
import { NAME_HELP } from '#libs/contract/common';
import { Database } from '#libs/db/database';
import { currentCaller } from '#libs/db/postgres/fair-pool';
import { RateLimiter } from '#libs/runtime/rate-limiter';
import { Problem } from '../http/problem.ts';
import { covers, Requires, type Access, type Grant, type GuardedRequest, type Principal } from './access.ts';

const NO_KEY = 'Send an API key or an ID token in the header "Authorization: Bearer KEY".';

const MOST_UNDER_WAY = 1000;

/** Stands before every route. */
@Injectable()
export class AccessGuard extends AuthGuard(['bearer', 'oidc']) {
  private readonly tenantCalls = new RateLimiter({ perSecond: 100, burst: 500 });
  private readonly platformCalls = new RateLimiter({ perSecond: 2000, burst: 10_000 });
  private readonly underWay = new Map<string, number>();

  constructor(
    private readonly reflector: Reflector,
    private readonly database: Database,
  ) {
    super();
  }

  override async canActivate(context: ExecutionContext): Promise<boolean> {
    const needs: Access | undefined = this.reflector.get(Requires, context.getHandler());
    if (needs === 'nothing') return true;
    const request = context.switchToHttp().getRequest<GuardedRequest>();
    // passport would also take a key from the query, where it ends up in logs.
    if (!request.headers.authorization) throw new Problem(401, NO_KEY);
    await super.canActivate(context);
    const { user, params } = request;
    if (!user || !needs) return false;
    const calls = user.platform ? this.platformCalls : this.tenantCalls;
    if (!calls.admits(user.name))
      throw new Problem(429, `You may make ${calls.limit.perSecond} requests a second. Slow down.`);
    if (needs === 'platform' && !user.platform) throw new Problem(403, 'This needs a platform administrator.');
    // Names and ids are all of this form, and Postgres must never see a NUL.
    const [field, odd] = Object.entries(params).find(([, value]) => !/^[-a-z0-9.]{1,63}$/.test(value)) ?? [];
    if (field)
      throw Problem.inField(
        request.method === 'PUT' ? 400 : 404,
        field,
        `${JSON.stringify(odd?.slice(0, 80))} is no name. ${NAME_HELP}.`,
      );
    const mayCreateTenant = needs === 'platform' && request.method === 'PUT';
    if (params.tenant !== undefined) request.grant = await this.grant(user, params.tenant, mayCreateTenant);
    this.chargeTo(request.grant?.tenant.id ?? user.name, user, context.switchToHttp().getResponse<FastifyReply>());
    if (needs === 'platform' || needs === 'sign-in' || (request.grant && covers(request.grant.role, needs)))
      return true;
    throw new Problem(403, `This needs the role ${needs}, and yours is ${request.grant?.role}.`);
  }

  override handleRequest<User>(error: unknown, user: User | undefined): User {
    if (error) throw error;
    if (!user) throw new Problem(401, `The key is unknown, expired or revoked. ${NO_KEY}`);
    return user;
  }

  /** A tenant has one share, however many keys it has. */
  private chargeTo(name: string, { platform }: Principal, { raw }: FastifyReply): void {
    Object.assign(currentCaller.getStore() ?? {}, { name });
    if (platform || raw.closed) return;
    const count = this.underWay.get(name) ?? 0;
    if (count >= MOST_UNDER_WAY)
      throw new Problem(429, `A tenant may have ${MOST_UNDER_WAY} requests under way at a time. Slow down.`);
    this.underWay.set(name, count + 1);
    raw.once('close', () => {
      const left = (this.underWay.get(name) ?? 1) - 1;
      if (left > 0) this.underWay.set(name, left);
      else this.underWay.delete(name);
    });
  }

  private async grant(principal: Principal, name: string, mayBeNew: boolean): Promise<Grant | undefined> {
    const tenant = await this.database.tenants.find(name);
    const standing = principal.platform ?? principal.roles.get(tenant?.id ?? '');
    // The same answer whether or not the tenant exists.
    if (!standing) throw new Problem(403, `You have no role in a tenant named "${name}".`);
    if (!tenant && mayBeNew) return undefined;
    if (!tenant) throw new Problem(404, `There is no tenant "${name}". Create it with POST /v1/tenants.`);
    return { ...standing, principal, tenant };
  }
}
