import type { FastifyInstance } from 'fastify';
import { Histogram, type Registry } from 'prom-client';
import type { Logger } from '#libs/runtime/logger';

/** Times and logs each request by its route. Its address and headers, which may hold secrets, are left out. */
export function observeRequests(server: FastifyInstance, registry: Registry, log: Logger): void {
  const durations = new Histogram({
    name: 'vcm_http_request_seconds',
    help: 'Time to answer a REST request',
    labelNames: ['method', 'route', 'status'],
    registers: [registry],
  });
  server.addHook('onResponse', ({ method, routeOptions }, { statusCode: status, elapsedTime }, done) => {
    const labels = { method, route: routeOptions.url ?? 'unknown', status };
    durations.observe(labels, elapsedTime / 1000);
    log[method === 'GET' ? 'debug' : 'info']({ ...labels, ms: Math.round(elapsedTime) }, 'Request');
    done();
  });
}
