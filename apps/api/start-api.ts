import 'reflect-metadata';
import type { Server as TlsServer } from 'node:tls';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Registry } from 'prom-client';
import { LARGEST_ADD_ON_BYTES } from '#libs/contract/add-ons';
import { Activity } from '#libs/db/activity';
import { AuditTrail } from '#libs/db/audit-trail';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import { Database } from '#libs/db/database';
import type { KeyPair } from '#libs/pki/certificates';
import type { Checkpoints } from '#libs/recovery/checkpoints';
import { drainerOf, type Drain } from '#libs/runtime/drain';
import { describeError } from '#libs/runtime/errors';
import { listen } from '#libs/runtime/listen';
import type { Logger } from '#libs/runtime/logger';
import { SnapshotStores } from '#libs/snapshot/stores/open';
import { LeftVolumes } from '#libs/tenant/left-volumes';
import { ApiModule } from './api.module.ts';
import { recordChanges } from './audit/record-changes.ts';
import { ControlPlanes } from './control-planes.ts';
import { shareConnections } from './http/fair-share.ts';
import { observeRequests } from './http/observe.ts';
import { serveOpenApi } from './http/openapi.ts';
import { LARGEST_BODY_BYTES, ProblemFilter, sendProblem } from './http/problem-filter.ts';
import { Problem } from './http/problem.ts';
import { serveConsole } from './http/serve-console.ts';
import { validationPipe } from './http/validation.ts';
import { Settings } from './settings.ts';

export interface ApiOptions {
  database: Database;
  directory: ClusterDirectory;
  audit: AuditTrail;
  activity: Activity;
  registry: Registry;
  settings: Settings;
  controlPlanes: ControlPlanes;
  stores: SnapshotStores;
  checkpoints: Checkpoints;
  leftVolumes: LeftVolumes;
  host: string;
  port: number;
  /** Gives the certificate as it is now. Without it, the API speaks plain HTTP. */
  identity?: () => Promise<KeyPair>;
  drain?: Drain;
  /** Of `vcm up`. Its disk is the first suspect when a request fails. */
  dataDir?: string;
  log: Logger;
}

function createAdapter(https: KeyPair | undefined): FastifyAdapter {
  const adapter = new FastifyAdapter({
    https,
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
  server.addHook('onRoute', (route) => {
    if (route.url.startsWith('/v1/add-ons/')) route.bodyLimit = LARGEST_ADD_ON_BYTES;
  });
  server.addHook('onRequest', (_request, reply, done) => {
    reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    done();
  });
  return adapter;
}

/** Makes each request that may revoke or protect something wait for its record in the super cluster. */
function holdRepliesForRecord(server: FastifyInstance, checkpoints: Checkpoints): void {
  server.addHook('onSend', async ({ method }, { statusCode }) => {
    if (statusCode < 300 && ['DELETE', 'PATCH', 'PUT'].includes(method)) await checkpoints.saveIfPossible();
  });
}

function followCertificate(server: TlsServer, identity: () => Promise<KeyPair>, log: Logger): void {
  const renew = async (): Promise<void> => server.setSecureContext(await identity());
  const tryToRenew = (): void =>
    void renew().catch((error: unknown) => log.warn({ cause: describeError(error) }, 'Cannot read the certificate'));
  setInterval(tryToRenew, 60_000).unref();
}

/** The REST API. */
export async function startApi(options: ApiOptions): Promise<AsyncDisposable & { app: NestFastifyApplication }> {
  const { database, directory, audit, registry, settings, log } = options;
  const providers = [
    { provide: Database, useValue: database },
    { provide: ClusterDirectory, useValue: directory },
    { provide: AuditTrail, useValue: audit },
    { provide: Activity, useValue: options.activity },
    { provide: Registry, useValue: registry },
    { provide: Settings, useValue: settings },
    { provide: SnapshotStores, useValue: options.stores },
    { provide: LeftVolumes, useValue: options.leftVolumes },
    { provide: ControlPlanes, useValue: options.controlPlanes },
  ];
  const adapter = createAdapter(await options.identity?.());
  const app = await NestFactory.create<NestFastifyApplication>({ module: ApiModule, providers }, adapter, {
    logger: false,
    abortOnError: false,
    bodyParser: false,
  });
  app.useGlobalPipes(validationPipe).useGlobalFilters(new ProblemFilter(database, log, options.dataDir));
  shareConnections(adapter.getInstance());
  observeRequests(adapter.getInstance(), registry, log);
  recordChanges(adapter.getInstance(), audit);
  holdRepliesForRecord(adapter.getInstance(), options.checkpoints);
  serveOpenApi(app);
  serveConsole(adapter.getInstance(), settings.oidc);
  await app.init();
  await adapter.getInstance().ready();
  const close = drainerOf(app.getHttpServer(), options.drain);
  await listen(app.getHttpServer(), options.host, options.port, 'Choose another with --port.');
  if (options.identity) followCertificate(app.getHttpServer() as unknown as TlsServer, options.identity, log);
  return { app, [Symbol.asyncDispose]: close };
}
