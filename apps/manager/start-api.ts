import 'reflect-metadata';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Registry } from 'prom-client';
import { AuditTrail } from '#libs/db/audit-trail';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import { Database } from '#libs/db/database';
import { closerOf, listen } from '#libs/runtime/listen';
import type { Logger } from '#libs/runtime/logger';
import { recordChanges } from './audit/record-changes.ts';
import { observeRequests } from './http/observe.ts';
import { serveOpenApi } from './http/openapi.ts';
import { LARGEST_BODY_BYTES, ProblemFilter, sendProblem } from './http/problem-filter.ts';
import { Problem } from './http/problem.ts';
import { validationPipe } from './http/validation.ts';
import { ManagerModule } from './manager.module.ts';
import { Settings } from './settings.ts';

export interface ApiOptions {
  database: Database;
  directory: ClusterDirectory;
  audit: AuditTrail;
  registry: Registry;
  settings: Settings;
  host: string;
  port: number;
  log: Logger;
}

function createAdapter(): FastifyAdapter {
  const adapter = new FastifyAdapter({
    bodyLimit: LARGEST_BODY_BYTES,
    requestTimeout: 30_000,
    frameworkErrors: (_error: Error, _request: FastifyRequest, reply: FastifyReply) =>
      sendProblem(reply, new Problem(400, 'The path is not well formed.')),
  });
  const server = adapter.getInstance();
  const parseJson = server.getDefaultJsonParser('error', 'error');
  server.removeAllContentTypeParsers();
  // `curl -d` calls any body a form, and many clients name a type though they send no body.
  server.addContentTypeParser(
    ['application/json', 'application/merge-patch+json', 'application/x-www-form-urlencoded', 'text/plain'],
    { parseAs: 'string' },
    (request, body: string, done) => (body === '' ? done(null, undefined) : void parseJson(request, body, done)),
  );
  server.addHook('onRequest', (_request, reply, done) => {
    reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    done();
  });
  return adapter;
}

/** The REST API. */
export async function startApi(options: ApiOptions): Promise<AsyncDisposable> {
  const { database, directory, audit, registry, settings, log } = options;
  const providers = [
    { provide: Database, useValue: database },
    { provide: ClusterDirectory, useValue: directory },
    { provide: AuditTrail, useValue: audit },
    { provide: Registry, useValue: registry },
    { provide: Settings, useValue: settings },
  ];
  const adapter = createAdapter();
  const app = await NestFactory.create<NestFastifyApplication>({ module: ManagerModule, providers }, adapter, {
    logger: false,
    abortOnError: false,
    bodyParser: false,
  });
  app.useGlobalPipes(validationPipe).useGlobalFilters(new ProblemFilter(database, log));
  observeRequests(adapter.getInstance(), registry, log);
  recordChanges(adapter.getInstance(), audit);
  serveOpenApi(app);
  await app.init();
  await adapter.getInstance().ready();
  const close = closerOf(app.getHttpServer());
  await listen(app.getHttpServer(), options.host, options.port, 'Choose another with --port.');
  return { [Symbol.asyncDispose]: close };
}
