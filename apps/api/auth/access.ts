import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyRequest } from 'fastify';
import type { Role } from '#libs/contract/common';
import { RANKS } from '#libs/contract/roles';
import type { TenantRecord } from '#libs/domain/tenant';

/** A role is one in the tenant that the path names. */
export type Access = 'nothing' | 'sign-in' | Role | 'platform';

export const Requires = Reflector.createDecorator<Access>();

/** A role, and what the caller has it from. Whatever is issued under it ends with that. */
export interface Standing {
  role: Role;
  apiKeyId?: string;
  memberId: string | null;
  /** The latest that a kubeconfig issued under it may end. */
  endsAt?: Date;
}

/** Who is calling. */
export interface Principal {
  /** As virtual clusters and the logs know the caller. */
  name: string;
  /** Set for a platform administrator. */
  platform?: Standing;
  /** By the id of each tenant. */
  roles: Map<string, Standing>;
}

/** A caller within the tenant that the path names. */
export interface Grant extends Standing {
  principal: Principal;
  tenant: TenantRecord;
}

export type GuardedRequest = FastifyRequest<{ Params: Record<string, string> }> & { user?: Principal; grant?: Grant };

const requestOf = (context: ExecutionContext): GuardedRequest => context.switchToHttp().getRequest();

export const Caller = createParamDecorator((_none, context: ExecutionContext) => requestOf(context).user);
export const Granted = createParamDecorator((_none, context: ExecutionContext) => requestOf(context).grant);

export const covers = (held: Role, needed: Role): boolean => RANKS.indexOf(held) >= RANKS.indexOf(needed);

/** The ids of the tenants that a caller may see, or undefined for all. */
export const visibleTenants = ({ platform, roles }: Principal): string[] | undefined =>
  platform ? undefined : [...roles.keys()];
