import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { collectDefaultMetrics, Registry } from 'prom-client';
import type { OidcSettings } from '#apps/api/settings';
import { podSettings, type PodSettings } from '#libs/control-plane/kubernetes/pod-settings';
import { Activity } from '#libs/db/activity';
import { AuditTrail } from '#libs/db/audit-trail';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import type { Database } from '#libs/db/database';
import { requireSameDriver, requireSameSuperCluster } from '#libs/db/installation';
import type { KubeClient } from '#libs/kube/client';
import { NAMESPACES } from '#libs/kube/resources';
import type { KeyPair } from '#libs/pki/certificates';
import { describeError, UserError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { until } from '#libs/runtime/until';
import type { ServerOptions } from './settings/flags.ts';
import { readSettings } from './settings/settings-file.ts';

/** What the manager, the syncer and the gateway all work with. */
export interface Common {
  database: Database;
  directory: ClusterDirectory;
  audit: AuditTrail;
  activity: Activity;
  registry: Registry;
  log: Logger;
}

export async function openCommon(
  database: Database,
  options: ServerOptions,
  log: Logger,
  cleanUp: AsyncDisposableStack,
): Promise<Common> {
  const directory = cleanUp.adopt(await ClusterDirectory.open(database), (opened) => opened.close());
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  return {
    database,
    directory,
    audit: cleanUp.use(new AuditTrail(database, options.auditDays, log)),
    activity: cleanUp.use(new Activity(database, log)),
    registry,
    log,
  };
}

/** Refuses a database whose clusters run on another super cluster, or under another driver. */
export async function requireOwnClusters({ prisma }: Database, host: KubeClient, driver: string): Promise<void> {
  const { metadata } = await until('the super cluster', () => host.get(NAMESPACES, { name: 'kube-system' }));
  await requireSameSuperCluster(prisma, metadata.uid ?? '');
  await requireSameDriver(prisma, driver);
}

export const readPodSettings = ({ controlPlane }: ServerOptions): Promise<PodSettings> =>
  readSettings('the settings of control planes', podSettings, controlPlane);

export function oidcOf({
  oidcIssuer: issuer,
  oidcClientId: clientId,
  ...options
}: ServerOptions): OidcSettings | undefined {
  const claims = { usernameClaim: options.oidcUsernameClaim, groupsClaim: options.oidcGroupsClaim };
  return issuer && clientId ? { issuer, clientId, ...claims } : undefined;
}

export function identityIn(dir: string | undefined): (() => Promise<KeyPair>) | undefined {
  const read = (name: string): Promise<string> =>
    readFile(join(dir ?? '', name), 'utf8').catch((error: unknown) => {
      throw new UserError(`Cannot use --tls-dir: ${describeError(error)}`);
    });
  return dir ? async () => ({ cert: await read('tls.crt'), key: await read('tls.key') }) : undefined;
}
