import type { INestApplicationContext } from '@nestjs/common';
import { z } from 'zod';
import { AuditTrail } from '#libs/db/audit-trail';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import { Database } from '#libs/db/database';
import type { KubeClient } from '#libs/kube/client';
import { ChangesService } from '../clusters/changes.service.ts';
import { ClustersService } from '../clusters/clusters.service.ts';
import { PutService } from '../clusters/put.service.ts';
import { Problem } from '../http/problem.ts';
import { KubeconfigsService } from '../kubeconfigs/kubeconfigs.service.ts';
import { VersionsService } from '../versions/versions.service.ts';
import type { Declaration, Status } from './resources.ts';

/** Custom resources are a second client of these. */
export interface Services {
  database: Database;
  directory: ClusterDirectory;
  audit: AuditTrail;
  host: KubeClient;
  clusters: ClustersService;
  changes: ChangesService;
  documents: PutService;
  kubeconfigs: KubeconfigsService;
  versions: VersionsService;
}

export const servicesOf = (app: INestApplicationContext, host: KubeClient): Services => ({
  database: app.get(Database),
  directory: app.get(ClusterDirectory),
  audit: app.get(AuditTrail),
  host,
  clusters: app.get(ClustersService),
  changes: app.get(ChangesService),
  documents: app.get(PutService),
  kubeconfigs: app.get(KubeconfigsService),
  versions: app.get(VersionsService),
});

export interface Report {
  isReady: boolean;
  reason: string;
  message?: string;
  status?: Status;
}

/** What one kind of custom resource does. Each throws a Problem to refuse. */
export interface Handler {
  apply: (services: Services, declaration: Declaration) => Promise<Report>;
  /** Resolves to a report while it is not done. */
  remove: (services: Services, declaration: Declaration) => Promise<Report | undefined>;
}

export function specOf<T>(schema: z.ZodType<T>, { spec = {} }: Declaration): T {
  const parsed = schema.safeParse(spec);
  if (!parsed.success) throw new Problem(400, z.prettifyError(parsed.error).replace(/\s+/g, ' '));
  return parsed.data;
}

/** For `.catch`. */
export function asProblem(error: unknown): Problem {
  const problem = Problem.from(error);
  if (!problem) throw error;
  return problem;
}
