import type { Access } from '../auth/access.ts';

export interface Route {
  path: string;
  method: string;
  needs: Access;
  hasQuery: boolean;
}

const isGuarded = ({ needs }: Route): boolean => needs !== 'nothing';
const namesSomething = ({ path }: Route): boolean => path.includes('{');
const writes = ({ method }: Route): boolean => method !== 'get';

const SHARED: [status: number, appliesTo: (route: Route) => boolean, reason: string][] = [
  [400, (route) => route.hasQuery || namesSomething(route) || writes(route), 'The request is not well formed.'],
  [401, isGuarded, 'The key or ID token is missing, unknown, expired or revoked.'],
  [403, ({ needs }) => needs !== 'nothing' && needs !== 'sign-in', 'Your role does not allow this.'],
  [404, namesSomething, 'Something that the request names does not exist.'],
  [409, writes, 'Another request changed this first.'],
  [413, writes, 'The body is too large.'],
  [415, writes, 'The body is not JSON.'],
  [429, isGuarded, 'You call too often. See Retry-After.'],
  [500, isGuarded, "A fault of vcm's. The server's log has the cause."],
  [503, isGuarded, 'The database or the sign-in provider does not answer.'],
  [507, isGuarded, 'The disk of vcm or of its database is full.'],
];

/** Why a route can fail in the guard, the parser or the database, whatever its handler does. */
export const sharedFailuresOf = (route: Route): [status: number, reason: string][] =>
  SHARED.filter(([, appliesTo]) => appliesTo(route)).map(([status, , reason]) => [status, reason]);
