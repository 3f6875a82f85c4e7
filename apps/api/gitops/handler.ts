import { z } from 'zod';
import type { AuditTrail } from '#libs/db/audit-trail';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import type { Database } from '#libs/db/database';
import type { KubeClient } from '#libs/kube/client';
import type { ChangesService } from '../clusters/changes.service.ts';
import type { ClustersService } from '../clusters/clusters.service.ts';
import { PutService } from '../clusters/put.service.ts';
import type { VersionsService } from '../versions/versions.service.ts';
import { Problem } from '../http/problem.ts';
import type { KubeconfigsService } from '../kubeconfigs/kubeconfigs.service.ts';
import type { Declaration, Status } from './resources.ts';

/** What custom resources are a second front door to. */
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

export interface Report {
  isReady: boolean;
  reason: string;
  message?: string;
  status?: Status;
}

/** What one kind of custom resource does. Each throws a Problem to refuse. */
export interface Door {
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
  if (error instanceof Problem) return error;
  throw error;
}
