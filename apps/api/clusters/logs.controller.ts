import { Controller, Get, Param, Query, Res } from '@nestjs/common';
import { ApiProduces } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { logQuery, programLog, type LogQuery } from '#libs/contract/logs';
import { describeError } from '#libs/runtime/errors';
import { Granted, type Grant } from '../auth/access.ts';
import { ControlPlanes } from '../control-planes.ts';
import { Operation } from '../http/operation.ts';
import { Problem } from '../http/problem.ts';
import { ClustersService } from './clusters.service.ts';

@Controller('v1/tenants/:tenant/clusters/:cluster/logs')
export class LogsController {
  constructor(
    private readonly clusters: ClustersService,
    private readonly controlPlanes: ControlPlanes,
  ) {}

  @Get()
  @ApiProduces('text/plain')
  @Operation({
    summary: 'Read the log of a program of the control plane',
    needs: 'admin',
    returns: programLog,
    fails: { 404: 'That replica is not running.', 503: 'The log cannot be read.' },
  })
  async getLogs(
    @Granted() { tenant }: Grant,
    @Param('cluster') name: string,
    @Query({ schema: logQuery }) query: LogQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string> {
    const { id } = await this.clusters.find(tenant, name);
    const text = await this.controlPlanes.driver.logs(id, query).catch((error: unknown) => {
      throw new Problem(503, `Cannot read the log: ${describeError(error)}. Try again shortly.`);
    });
    if (text === undefined) throw new Problem(404, `Replica ${query.replica} of ${query.program} is not running.`);
    reply.type('text/plain; charset=utf-8');
    return text;
  }
}
