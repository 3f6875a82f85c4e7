import { Controller, Get, Header } from '@nestjs/common';
import { ApiProduces } from '@nestjs/swagger';
import { Registry } from 'prom-client';
import { health, metrics, type Health } from '#libs/contract/system';
import { Database } from '#libs/db/database';
import { Operation } from '../http/operation.ts';
import { Problem } from '../http/problem.ts';

@Controller()
export class SystemController {
  constructor(
    private readonly database: Database,
    private readonly registry: Registry,
  ) {}

  @Get('healthz')
  @Operation({ summary: 'Tell that the process is alive', needs: 'nothing', returns: health })
  getHealth(): Health {
    return { status: 'ok' };
  }

  @Get('readyz')
  @Operation({
    summary: 'Tell that requests can be served',
    needs: 'nothing',
    returns: health,
    fails: { 503: 'The database does not answer.' },
  })
  async getReadiness(): Promise<Health> {
    if (!(await this.database.answers())) throw new Problem(503, 'The database does not answer.');
    return { status: 'ok' };
  }

  @Get('metrics')
  @Header('content-type', Registry.PROMETHEUS_CONTENT_TYPE)
  @ApiProduces('text/plain')
  @Operation({ summary: 'Read the metrics, for Prometheus', needs: 'platform', returns: metrics })
  getMetrics(): Promise<string> {
    return this.registry.metrics();
  }
}
