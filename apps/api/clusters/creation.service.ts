import { Injectable } from '@nestjs/common';
import type { CreateCluster } from '#libs/contract/clusters';
import { selectsNodes, type NodeView } from '#libs/contract/placement';
import type { TemplateSpec } from '#libs/contract/templates';
import { asRecord, budgetOf, WITH_NAMES, type ClusterRecord } from '#libs/domain/cluster';
import { Database } from '#libs/db/database';
import type { Prisma, Tenant } from '#libs/db/generated/client';
import { newCluster, releaseOf } from '#libs/db/new-cluster';
import { oneAtATime } from '#libs/db/one-at-a-time';
import { newOperation, type Release } from '#libs/domain/operation';
import { originIn } from '#libs/db/snapshots';
import { Problem } from '../http/problem.ts';
import { Settings } from '../settings.ts';
import { SnapshotsService } from '../snapshots/snapshots.service.ts';
import { TemplatesService } from '../templates/templates.service.ts';
import { IsolationService, requireFirstTenant } from './isolation.service.ts';
import { requireAlive, type Actor } from './rules.ts';
import { VersionsService } from '../versions/versions.service.ts';

export const expiryIn = (seconds: number | null | undefined): Date | null =>
  seconds ? new Date(Date.now() + seconds * 1000) : null;

async function requireRoomFor({ cluster }: Prisma.TransactionClient, tenant: Tenant, name: string): Promise<void> {
  const namesake = await cluster.findUnique({ where: { tenantId_name: { tenantId: tenant.id, name } } });
  if (namesake) requireAlive(namesake);
  if (namesake) throw Problem.inField(409, 'name', `The cluster "${name}" exists already. Choose another name.`);
  const { clusters: most } = budgetOf(tenant);
  if ((await cluster.count({ where: { tenantId: tenant.id } })) >= most) {
    throw new Problem(403, `The tenant's budget allows ${most} clusters. Delete one, or ask for a larger budget.`);
  }
}

/** Locks the oldest unclaimed cluster that is in no trouble. One that is still starting is ahead of a new one. */
async function takeFromPool(
  transaction: Prisma.TransactionClient,
  { release, source }: Release,
): Promise<string | undefined> {
  const rows = await transaction.$queryRaw<{ id: string }[]>`
    SELECT id FROM "Cluster"
    WHERE "tenantId" IS NULL AND "deletedAt" IS NULL AND release = ${release} AND source IS NOT DISTINCT FROM ${source}
      AND NOT jsonb_path_exists(conditions, '$.*.status ? (@ == false)')
    ORDER BY "createdAt" LIMIT 1 FOR UPDATE SKIP LOCKED`;
  return rows[0]?.id;
}

function nodeViewFor(asked: NodeView | undefined, template: TemplateSpec | undefined): NodeView {
  const view = template?.nodeView ?? asked ?? 'used';
  if (asked && asked !== view)
    throw Problem.inField(400, 'nodeView', `The template has chosen ${view}. Leave this out.`);
  if (view !== 'dedicated' || selectsNodes(template?.placement)) return view;
  throw Problem.inField(400, 'nodeView', 'Dedicated nodes need a template whose placement selects them.');
}

@Injectable()
export class CreationService {
  constructor(
    private readonly database: Database,
    private readonly versions: VersionsService,
    private readonly templates: TemplatesService,
    private readonly snapshots: SnapshotsService,
    private readonly settings: Settings,
    private readonly isolation: IsolationService,
  ) {}

  async create({ tenant, owner }: Actor, request: CreateCluster, applied?: string[]): Promise<ClusterRecord> {
    const { version, template: named, fromSnapshot, ttl, snapshotPolicy, ...details } = request;
    const origin = fromSnapshot
      ? originIn(await this.snapshots.verified(tenant, fromSnapshot, 'fromSnapshot'))
      : undefined;
    if (origin && version && version !== origin.versionName) {
      throw Problem.inField(
        400,
        'version',
        `The snapshot is of ${origin.versionName}. Leave this out, and upgrade afterwards.`,
      );
    }
    const templateName = named ?? origin?.templateName ?? tenant.templateName;
    const template = templateName ? await this.templates.usableBy(tenant, templateName) : undefined;
    const highAvailability = details.highAvailability ?? template?.highAvailability ?? false;
    if (highAvailability && this.settings.driver === 'process') {
      throw Problem.inField(400, 'highAvailability', 'It needs the kubernetes driver: processes share one machine.');
    }
    const { versionName, release, source } =
      origin ?? releaseOf(await this.versions.resolve(version ?? template?.version));
    const now = new Date();
    const data = {
      ...details,
      tenantId: tenant.id,
      highAvailability,
      nodeView: nodeViewFor(details.nodeView, template),
      templateName,
      owner,
      fromSnapshot,
      applied,
      snapshotPolicy: snapshotPolicy ?? undefined,
      // A VirtualCluster would only have an expired cluster made again.
      expiresAt: expiryIn(ttl === undefined && !owner ? template?.ttl : ttl),
      operation: origin && newOperation('restore', 'Load', { snapshot: fromSnapshot }),
      createdAt: now,
      scheduleCheckedAt: now,
      snapshotCheckedAt: now,
    };
    const openNetwork = await this.isolation.faultFor(tenant);
    return oneAtATime(this.database, tenant.id, async (transaction) => {
      await requireRoomFor(transaction, tenant, request.name);
      if (openNetwork) await requireFirstTenant(transaction, tenant, openNetwork);
      const id = !highAvailability && !origin && (await takeFromPool(transaction, { versionName, release, source }));
      if (!id) {
        const made = await newCluster(this.database, { versionName, release, source });
        return asRecord(await transaction.cluster.create({ data: { ...made, ...data }, ...WITH_NAMES }));
      }
      // It is not usable until its syncer goes by the template and the view.
      if (template || data.nodeView !== 'used')
        await transaction.$executeRaw`UPDATE "Cluster" SET conditions = conditions - 'SyncerReady', epoch = epoch + 1 WHERE id = ${id}`;
      return asRecord(await transaction.cluster.update({ where: { id }, data, ...WITH_NAMES }));
    });
  }
}
