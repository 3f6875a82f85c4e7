import { Injectable } from '@nestjs/common';
import type { CreateCluster } from '#libs/contract/clusters';
import { selectsNodes, type NodeView } from '#libs/contract/placement';
import type { TemplateSpec } from '#libs/contract/templates';
import { Database, type Transaction } from '#libs/db/database';
import { budgetOf } from '#libs/domain/budget';
import type { ClusterRecord } from '#libs/domain/cluster';
import { requireAccepted } from '#libs/domain/lifecycle';
import { releaseOf } from '#libs/domain/release';
import type { TenantRecord } from '#libs/domain/tenant';
import { Problem } from '../http/problem.ts';
import { Settings } from '../settings.ts';
import { SnapshotsService } from '../snapshots/snapshots.service.ts';
import { TemplatesService } from '../templates/templates.service.ts';
import { VersionsService } from '../versions/versions.service.ts';
import { IsolationService, requireFirstTenant } from './isolation.service.ts';
import type { Actor } from './rules.ts';

export const expiryIn = (seconds: number | null | undefined): Date | null =>
  seconds ? new Date(Date.now() + seconds * 1000) : null;

async function requireRoomFor({ clusters }: Transaction, tenant: TenantRecord, name: string): Promise<void> {
  const namesake = await clusters.find(tenant.id, name);
  if (namesake) requireAccepted(namesake, 'update');
  if (namesake) throw Problem.inField(409, 'name', `The cluster "${name}" exists already. Choose another name.`);
  const { clusters: most } = budgetOf(tenant);
  if ((await clusters.count(tenant.id)) >= most) {
    throw new Problem(403, `The tenant's budget allows ${most} clusters. Delete one, or ask for a larger budget.`);
  }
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

  async create(
    { tenant, owner, principal }: Actor,
    request: CreateCluster,
    applied?: string[],
  ): Promise<ClusterRecord> {
    const { version, template: named, fromSnapshot, ttl, ...details } = request;
    const origin = fromSnapshot
      ? (await this.snapshots.verified(tenant, fromSnapshot, 'fromSnapshot')).origin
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
    const wanted = {
      ...details,
      tenantId: tenant.id,
      highAvailability,
      nodeView: nodeViewFor(details.nodeView, template),
      templateName,
      owner,
      fromSnapshot,
      applied,
      // A VirtualCluster would only have an expired cluster made again.
      expiresAt: expiryIn(ttl === undefined && !owner ? template?.ttl : ttl),
    };
    const openNetwork = await this.isolation.faultFor(tenant);
    return this.database.oneAtATime(tenant.id, async (transaction) => {
      await requireRoomFor(transaction, tenant, request.name);
      if (openNetwork) await requireFirstTenant(transaction, tenant, openNetwork);
      return transaction.clusterCreation.create(wanted, { versionName, release, source }, principal.name);
    });
  }
}
