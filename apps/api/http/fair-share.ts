import type { FastifyInstance } from 'fastify';
import { currentCaller } from '#libs/db/postgres/fair-pool';

/** Gives each request a caller, whose share of the database's connections it uses. The guard then names its tenant. */
export function shareConnections(server: FastifyInstance): void {
  server.addHook('preHandler', ({ headers }, { raw }, done) => {
    const caller: { name?: string } = { name: headers.authorization };
    // Work that it has set off may outlive it.
    raw.once('finish', () => delete caller.name);
    currentCaller.run(caller, done);
  });
}
