import { Controller, Get } from '@nestjs/common';
import { diagnosis, type Diagnosis } from '#libs/contract/diagnosis';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import type { ClusterRecord } from '#libs/db/cluster-record';
import { NAMESPACES } from '#libs/kube/resources';
import { describeError } from '#libs/runtime/errors';
import { clusterIdIn } from '#libs/translate/names';
import { ControlPlanes } from '../control-planes.ts';
import { Operation } from '../http/operation.ts';
import { Problem } from '../http/problem.ts';
import { Settings } from '../settings.ts';

const troublesOf = ({ tenant, name, conditions, deletedAt }: ClusterRecord): string[] =>
  Object.values(deletedAt ? {} : conditions).flatMap(({ message }) =>
    message ? `${tenant?.name ?? 'pool'}/${name}: ${message}` : [],
  );

@Controller('v1/diagnosis')
export class DiagnosisController {
  constructor(
    private readonly directory: ClusterDirectory,
    private readonly controlPlanes: ControlPlanes,
    private readonly settings: Settings,
  ) {}

  @Get()
  @Operation({
    summary: 'Find what is wrong with the installation',
    needs: 'platform',
    returns: diagnosis,
    fails: { 503: 'The super cluster does not answer.' },
  })
  async getDiagnosis(): Promise<Diagnosis> {
    const { client, selector: labelSelector } = this.controlPlanes.system;
    const [namespaces, workers] = await Promise.all([
      client.list(NAMESPACES, { labelSelector }),
      this.controlPlanes.workers(),
    ]).catch((error: unknown) => {
      throw new Problem(503, `The super cluster does not answer: ${describeError(error)}.`);
    });
    await this.directory.refresh();
    const names = namespaces.flatMap(({ metadata }) => (metadata.deletionTimestamp ? [] : metadata.name));
    return {
      driver: this.settings.driver,
      workers,
      troubles: this.directory.all().flatMap(troublesOf).toArray(),
      orphans: names.filter((name) => !this.directory.get(clusterIdIn(name) ?? '')),
    };
  }
}
