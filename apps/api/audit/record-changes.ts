import type { FastifyInstance } from 'fastify';
import type { AuditTrail } from '#libs/db/audit-trail';
import type { GuardedRequest } from '../auth/access.ts';

/** Records each request of a known caller that changes something, or tries to. Bodies that may hold secrets are left out. */
export function recordChanges(server: FastifyInstance, audit: AuditTrail): void {
  // Unlike `onResponse`, this runs though the caller has hung up.
  server.addHook('onSend', (request, { statusCode: status }, _payload, done) => {
    const { method, url, ip, params, body, user, grant } = request as GuardedRequest;
    if (user && method !== 'GET' && method !== 'HEAD' && status !== 429) {
      const succeeded = status < 300;
      const created =
        succeeded && request.routeOptions.url?.endsWith('/clusters') ? (body as { name: string }) : undefined;
      audit.record({
        source: 'manager',
        actor: user.name,
        address: ip ?? '',
        tenantId: grant?.tenant.id,
        tenant: grant?.tenant.name,
        cluster: grant && (params.cluster ?? created?.name),
        action: method,
        path: url,
        status,
        detail:
          succeeded && !/\/(add-ons|templates|capsules)\b/.test(request.routeOptions.url ?? '')
            ? JSON.stringify(body)
            : undefined,
      });
    }
    done();
  });
}
