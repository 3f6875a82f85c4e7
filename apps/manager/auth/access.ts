import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyRequest } from 'fastify';
import type { Role } from '#libs/contract/common';
import type { Tenant } from '#libs/db/generated/client';

/** A role is one in the tenant that the path names. */
export type Access = 'nothing' | 'sign-in' | Role | 'platform';

export const Requires = Reflector.createDecorator<Access>();

/** Who is calling. */
export interface Principal {
  /** As virtual clusters and the logs know the caller. */
  name: string;
  isPlatformAdmin: boolean;
  /** By the id of each tenant. */
  roles: Map<string, Role>;
}

/** A caller within the tenant that the path names. */
export interface Grant {
  principal: Principal;
  tenant: Tenant;
  role: Role;
}

export type GuardedRequest = FastifyRequest<{ Params: Record<string, string> }> & { user?: Principal; grant?: Grant };

const requestOf = (context: ExecutionContext): GuardedRequest => context.switchToHttp().getRequest();

export const Caller = createParamDecorator((_none, context: ExecutionContext) => requestOf(context).user);
export const Granted = createParamDecorator((_none, context: ExecutionContext) => requestOf(context).grant);

const RANKS: Role[] = ['view', 'edit', 'admin'];

export const covers = (held: Role, needed: Role): boolean => RANKS.indexOf(held) >= RANKS.indexOf(needed);

/** Prisma's filter for the ids of the tenants that a caller may see. */
export const visibleTenants = ({ isPlatformAdmin, roles }: Principal): { in: string[] } | undefined =>
  isPlatformAdmin ? undefined : { in: [...roles.keys()] };
