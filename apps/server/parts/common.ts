import { collectDefaultMetrics, Registry } from 'prom-client';
import { Activity } from '#libs/db/activity';
import { AuditTrail } from '#libs/db/audit-trail';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import type { Database } from '#libs/db/database';
import type { Logger } from '#libs/runtime/logger';

/** What the manager, the syncer and the gateway all work with. */
export interface Common {
  database: Database;
  directory: ClusterDirectory;
  audit: AuditTrail;
  activity: Activity;
  registry: Registry;
  log: Logger;
}

export async function openCommon(database: Database, log: Logger, cleanUp: AsyncDisposableStack): Promise<Common> {
  const directory = cleanUp.use(await ClusterDirectory.open(database));
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const [audit, activity] = [cleanUp.use(new AuditTrail(database, log)), cleanUp.use(new Activity(database, log))];
  return { database, directory, audit, activity, registry, log };
}
