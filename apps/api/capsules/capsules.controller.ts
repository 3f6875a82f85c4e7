import { pipeline } from 'node:stream/promises';
import { Body, Controller, Delete, Get, Param, Post, Query, Res } from '@nestjs/common';
import { ApiProduces, ApiResponse } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { capsule, capsuleLog, capsuleLogQuery, createCapsule, execRequest, execResult } from '#libs/contract/capsules';
import type { Capsule, CapsuleLogQuery, CreateCapsule, ExecRequest, ExecResult } from '#libs/contract/capsules';
import { pageOf, waitQuery, type Page, type WaitQuery } from '#libs/contract/common';
import { execInPod } from '#libs/kube/exec';
import type { ObjectRef } from '#libs/kube/objects';
import { pathOf, PODS } from '#libs/kube/resources';
import { Granted, type Grant } from '../auth/access.ts';
import { WHEN_INSIDE } from '../clusters/failures.ts';
import { Operation } from '../http/operation.ts';
import { Problem } from '../http/problem.ts';
import { CapsulesService } from './capsules.service.ts';
import { showCapsule, type Observed } from './show-capsule.ts';

const MOST_EXEC_BYTES = 4 * 2 ** 20;

type Names = { cluster: string; capsule: string };

function containerIn(
  observed: Observed,
  wanted: string | undefined,
  mustRun: boolean,
): { pod: ObjectRef; container: string } {
  const { name, state, message, containers } = showCapsule(observed);
  const container = containers.find((each) => each.name === (wanted ?? each.name));
  if (!container)
    throw Problem.inField(404, 'container', `Name one of ${containers.map((each) => each.name).join(', ')}.`);
  const hasRun = container.state !== 'Waiting' || container.exitCode !== undefined;
  if (!observed.pod || (mustRun ? container.state !== 'Running' : !hasRun)) {
    throw new Problem(
      409,
      `The container ${container.name} is not running: "${name}" is ${state}.${message ? ` ${message}` : ''}`,
    );
  }
  return { pod: observed.pod.metadata, container: container.name };
}

@Controller('v1/tenants/:tenant/clusters/:cluster/capsules')
export class CapsulesController {
  constructor(private readonly capsules: CapsulesService) {}

  @Post()
  @Operation({
    summary: 'Run a group of containers',
    needs: 'edit',
    status: 201,
    returns: capsule,
    fails: { ...WHEN_INSIDE, 409: 'The name is taken, or the cluster is being deleted.' },
  })
  createCapsule(
    @Granted() { tenant }: Grant,
    @Param('cluster') cluster: string,
    @Body({ schema: createCapsule }) body: CreateCapsule,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
  ): Promise<Capsule> {
    return this.capsules.with(tenant, cluster, (all) => all.create(body).then(() => all.settled(body.name, wait)));
  }

  @Get()
  @Operation({ summary: "List a cluster's capsules", needs: 'view', returns: pageOf(capsule), fails: WHEN_INSIDE })
  listCapsules(@Granted() { tenant }: Grant, @Param('cluster') cluster: string): Promise<Page<Capsule>> {
    return this.capsules.with(tenant, cluster, async (all) => ({ items: await all.list() }));
  }

  @Get(':capsule')
  @Operation({ summary: 'Read a capsule', needs: 'view', returns: capsule, fails: WHEN_INSIDE })
  getCapsule(
    @Granted() { tenant }: Grant,
    @Param() names: Names,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
  ): Promise<Capsule> {
    return this.capsules.with(tenant, names.cluster, (all) => all.settled(names.capsule, wait));
  }

  @Get(':capsule/logs')
  @ApiProduces('text/plain')
  @Operation({
    summary: "Read or follow a container's output",
    needs: 'view',
    returns: capsuleLog,
    fails: { ...WHEN_INSIDE, 409: 'The container has not run.' },
  })
  getCapsuleLogs(
    @Granted() { tenant }: Grant,
    @Param() names: Names,
    @Query({ schema: capsuleLogQuery }) { container: wanted, follow, lines }: CapsuleLogQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    return this.capsules.with(tenant, names.cluster, async (all) => {
      const { pod, container } = containerIn(await all.observe(names.capsule), wanted, false);
      const query = { container, follow, tailLines: lines };
      const body = await all.tenant.open('GET', `${pathOf(PODS, pod)}/log`, {
        query,
        timeoutMs: follow ? 0 : undefined,
      });
      const { raw } = reply.hijack();
      raw
        .writeHead(200, {
          'content-type': 'text/plain; charset=utf-8',
          'x-content-type-options': 'nosniff',
          'cache-control': 'no-store',
        })
        .flushHeaders();
      // Either side's end destroys the other, which is all that can be said by then.
      await pipeline(body, raw).catch(() => undefined);
    });
  }

  @Post(':capsule/exec')
  @Operation({
    summary: 'Run a command in a container, to its end',
    needs: 'edit',
    returns: execResult,
    fails: { ...WHEN_INSIDE, 409: 'The container is not running.', 422: 'The command did not end in time.' },
  })
  execInCapsule(
    @Granted() { tenant }: Grant,
    @Param() names: Names,
    @Body({ schema: execRequest }) body: ExecRequest,
  ): Promise<ExecResult> {
    return this.capsules.with(tenant, names.cluster, async (all) => {
      const target = containerIn(await all.observe(names.capsule), body.container, true);
      const signal = AbortSignal.timeout(Math.ceil(body.timeout * 1000));
      return execInPod(await all.tenant.connection(), { ...body, ...target, mostBytes: MOST_EXEC_BYTES, signal }).catch(
        (error: unknown) => {
          throw signal.aborted
            ? Problem.inField(422, 'timeout', `The command had not ended after ${body.timeout} seconds.`)
            : error;
        },
      );
    });
  }

  @Post(':capsule/stop')
  @Operation({
    summary: 'Stop a capsule, and keep its description and its sized volumes',
    needs: 'edit',
    returns: capsule,
    fails: WHEN_INSIDE,
  })
  stopCapsule(
    @Granted() { tenant }: Grant,
    @Param() names: Names,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
  ): Promise<Capsule> {
    return this.capsules.with(tenant, names.cluster, (all) =>
      all.stop(names.capsule).then(() => all.settled(names.capsule, wait)),
    );
  }

  @Post(':capsule/start')
  @Operation({
    summary: 'Start a capsule that has stopped or ended',
    needs: 'edit',
    returns: capsule,
    fails: WHEN_INSIDE,
  })
  startCapsule(
    @Granted() { tenant }: Grant,
    @Param() names: Names,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
  ): Promise<Capsule> {
    return this.capsules.with(tenant, names.cluster, (all) =>
      all.start(names.capsule).then(() => all.settled(names.capsule, wait)),
    );
  }

  @Delete(':capsule')
  @ApiResponse({ status: 202, description: 'It is being deleted' })
  @Operation({
    summary: 'Delete a capsule with its volumes: 204 once it is gone, and 202 before',
    needs: 'edit',
    status: 204,
    fails: WHEN_INSIDE,
  })
  async deleteCapsule(
    @Granted() { tenant }: Grant,
    @Param() names: Names,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<void> {
    if (!(await this.capsules.with(tenant, names.cluster, (all) => all.delete(names.capsule, wait)))) reply.status(202);
  }
}
