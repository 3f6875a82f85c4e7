import { Injectable } from '@nestjs/common';
import type { Diagnosis } from '#libs/contract/diagnosis';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import { Database } from '#libs/db/database';
import { type ClusterRecord, conditionsOf } from '#libs/domain/cluster';
import { clusterIdIn } from '#libs/domain/names';
import { NAMESPACES } from '#libs/kube/resources';
import { describeError } from '#libs/runtime/errors';
import { IsolationService } from '../clusters/isolation.service.ts';
import { ControlPlanes } from '../control-planes.ts';
import { Problem } from '../http/problem.ts';
import { Settings } from '../settings.ts';

const GONE_BACK_SHOWN_MS = 86_400_000;

function troublesOf(record: ClusterRecord): string[] {
  if (record.deletedAt) return [];
  const messages = [
    ...Object.values(conditionsOf(record)).map(({ message }) => message),
    ...record.operations.map(({ kind, step, message }) => message && `Its ${kind} is at the step ${step}: ${message}`),
  ];
  return messages.flatMap((message) => (message ? `${record.tenant?.name ?? 'pool'}/${record.name}: ${message}` : []));
}

@Injectable()
export class DiagnosisService {
  constructor(
    private readonly directory: ClusterDirectory,
    private readonly controlPlanes: ControlPlanes,
    private readonly settings: Settings,
    private readonly database: Database,
    private readonly isolation: IsolationService,
  ) {}

  async diagnose(): Promise<Diagnosis> {
    const { client, selector: labelSelector } = this.controlPlanes.system;
    const [namespaces, workers] = await Promise.all([
      client.list(NAMESPACES, { labelSelector }),
      this.controlPlanes.workers(),
    ]).catch((error: unknown) => {
      throw new Problem(503, `The super cluster does not answer: ${describeError(error)}.`);
    });
    await this.directory.catchUp();
    const names = namespaces.flatMap(({ metadata }) => (metadata.deletionTimestamp ? [] : metadata.name));
    return {
      driver: this.settings.driver,
      workers,
      troubles: [...(await this.ownTroubles()), ...this.directory.all().flatMap(troublesOf)],
      orphans: names.filter((name) => !this.directory.get(clusterIdIn(name) ?? '')),
    };
  }

  private async ownTroubles(): Promise<string[]> {
    const { wentBackAt } = await this.database.installationRow.read();
    const fault = await this.isolation.fault();
    return [
      ...(fault ? [`Only one tenant gets clusters, as NetworkPolicy is not shown to be enforced. ${fault}`] : []),
      ...(wentBackAt && Date.now() - wentBackAt.getTime() < GONE_BACK_SHOWN_MS
        ? [
            `The database was found to be an older copy at ${wentBackAt.toISOString()}. Apply your templates, add-ons, versions and prices again.`,
          ]
        : []),
    ];
  }
}
