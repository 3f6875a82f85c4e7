import type { Role } from './common.ts';

/** Lowest first. It is apart from the schemas, which the console does not load. */
export const RANKS: Role[] = ['view', 'edit', 'admin'];
