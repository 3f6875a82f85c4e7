import { randomUUID } from 'node:crypto';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fetch } from 'undici';
import { until } from '#libs/runtime/until';
import { Kubectl } from './kubectl.ts';

/** A vcm as its users see it, however it is run. Subclasses give its `url`, `log` and `super`. */
export class Installation {
  readonly dir = mkdtempSync(join(tmpdir(), 'vcm-test-'));
  readonly adminKey = `test-${randomUUID()}`;

  /** Resolves to `{ status, headers, body }`. A `key` of null sends none. */
  async request(method, path, body, key = this.adminKey, headers = {}) {
    const reply = await fetch(this.url + path, {
      method,
      dispatcher: this.dispatcher,
      headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }), ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    const isJson = reply.headers.get('content-type')?.includes('json');
    return { status: reply.status, headers: reply.headers, body: await (isJson ? reply.json() : reply.text()) };
  }

  /** The body of a request that must succeed. */
  async call(method, path, body, key = this.adminKey) {
    const reply = await this.request(method, path, body, key);
    if (reply.status >= 300) throw new Error(`${method} ${path}: ${reply.status} ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  /** Resolves to the id of a new snapshot. */
  async snapshot({ path }) {
    const { id, state, message } = await this.call('POST', `${path}/snapshots?wait=120`);
    if (state !== 'Ready') throw new Error(`The snapshot is ${state}: ${message}`);
    return id;
  }

  /** Resolves to the cluster after a request whose operation must succeed. */
  async operate(method, path, body) {
    const cluster = await this.call(method, `${path}?wait=150`, body);
    if (cluster.phase !== 'Running' || cluster.operation.state !== 'Succeeded')
      throw new Error(`${JSON.stringify(cluster)}\n${this.log.slice(-3000)}`);
    return cluster;
  }

  async poolIsFull(size = 1) {
    const isFull = async () => (await this.call('GET', '/metrics')).includes(`\nvcm_pool_ready ${size}\n`);
    await until('the pool', isFull, { intervalMs: 250 });
  }

  /** Resolves to an API key of the new tenant. */
  async createTenant(name, fields = {}) {
    await this.call('POST', '/v1/tenants', { name, ...fields });
    return this.createKey(name, 'admin');
  }

  async createKey(tenant, role) {
    return (await this.call('POST', `/v1/tenants/${tenant}/keys`, { name: role, role })).key;
  }

  /** Resolves to kubectl for a new kubeconfig, with the `location` of its credential. */
  async kubectlFor(path, request = {}, key = this.adminKey) {
    const { status, headers, body } = await this.request('POST', `${path}/kubeconfigs`, request, key);
    if (status !== 201) throw new Error(`No kubeconfig for ${path}: ${JSON.stringify(body)}`);
    const file = join(this.dir, `${randomUUID()}.kubeconfig`);
    writeFileSync(file, body);
    return Object.assign(new Kubectl(file), { location: headers.get('location') });
  }

  /** Resolves to kubectl for a Running cluster, with its `id`, its REST `path` and `superName(namespace)`. */
  async createCluster(tenant, name, fields = {}, key = this.adminKey) {
    await this.request('POST', '/v1/tenants', { name: tenant });
    await this.call('POST', `/v1/tenants/${tenant}/clusters`, { name, ...fields }, key);
    await this.afterCreating?.();
    const path = `/v1/tenants/${tenant}/clusters/${name}`;
    const cluster = await this.call('GET', `${path}?wait=90`, undefined, key);
    if (cluster.phase !== 'Running') throw new Error(`Not Running: ${JSON.stringify(cluster)}\n${this.log}`);
    const superName = (namespace = 'default') => `vc-${cluster.id}-${namespace}`;
    return Object.assign(await this.kubectlFor(path, {}, key), { id: cluster.id, path, superName });
  }
}
