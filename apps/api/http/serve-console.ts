import { join } from 'node:path';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import { ROOT } from '#setup/root';
import type { OidcSettings } from '../settings.ts';

const BUILT = join(ROOT, 'dist', 'console');

/** The console's own addresses. Any other is the API's to refuse. */
const PAGES = ['/', '/signed-in', '/tenants', '/tenants/*', '/platform/*'];

const policyFor = (oidc: OidcSettings | undefined): string =>
  [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    `connect-src 'self'${oidc ? ` ${new URL(oidc.issuer).origin}` : ''}`,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');

export function serveConsole(server: FastifyInstance, oidc: OidcSettings | undefined): void {
  const headers = { 'content-security-policy': policyFor(oidc), 'referrer-policy': 'no-referrer' };
  void server.register(async (scope) => {
    // An asset's name holds a hash of its content.
    const assets = { root: join(BUILT, 'assets'), prefix: '/assets/', maxAge: '1y', immutable: true };
    await scope.register(fastifyStatic, assets);
    for (const page of PAGES)
      scope.get(page, (_request, reply) =>
        reply.headers(headers).sendFile('index.html', BUILT, { cacheControl: false }),
      );
  });
}
