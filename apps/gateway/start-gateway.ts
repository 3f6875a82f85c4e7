import { createServer } from 'node:https';
import type { Activity } from '#libs/db/activity';
import type { AuditTrail } from '#libs/db/audit-trail';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import type { Database } from '#libs/db/database';
import { serveApi } from '#libs/kube/proxy';
import { issueCertificate } from '#libs/pki/certificates';
import { drainerOf, type Drain } from '#libs/runtime/drain';
import { hostIn } from '#libs/runtime/hosts';
import { listen } from '#libs/runtime/listen';
import { Credentials } from './credentials.ts';
import { Gateway } from './gateway.ts';
import { Upstreams } from './upstreams.ts';

export interface GatewayOptions {
  database: Database;
  directory: ClusterDirectory;
  audit: AuditTrail;
  activity: Activity;
  host: string;
  port: number;
  /** The address in kubeconfigs. */
  url: string;
  drain?: Drain;
}

/** One HTTPS port for every virtual cluster. */
export async function startGateway(options: GatewayOptions): Promise<AsyncDisposable> {
  const { database, directory, audit, host, port, url } = options;
  await using cleanUp = new AsyncDisposableStack();
  const hosts = [hostIn(url), 'localhost', '127.0.0.1', '::1'];
  const identity = await issueCertificate(database.installation.keys.gatewayCa, { commonName: 'vcm-gateway', hosts });
  const gateway = new Gateway(
    directory,
    audit,
    options.activity,
    cleanUp.use(await Credentials.open(database)),
    cleanUp.use(new Upstreams(directory)),
  );
  // An upload through exec or a proxy may take any time. Clients keep an idle connection for 90 seconds.
  const server = createServer({
    ...identity,
    requestTimeout: 0,
    keepAliveTimeout: 120_000,
    keepAlive: true,
    noDelay: true,
  });
  serveApi(server, (request, response) => gateway.handle(request, response));
  const close = drainerOf(server, options.drain);
  await listen(server, host, port, 'Choose another with --gateway-port.');
  cleanUp.defer(close);
  return cleanUp.move();
}
