import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { until } from '#libs/runtime/until';
import { ROOT } from '#setup/root';
import { attempt, output } from './command.ts';
import { Kubectl } from './kubectl.ts';
import { toolboxArchive } from './toolbox.ts';
import { asOrdinaryUser } from './user.ts';

// Tests have a network of their own. These are below the ports that vcm gives its programs.
let nextPort = 10_000;

/** One `vcm up`, with a directory and ports of its own. */
export class Instance {
  readonly dir = mkdtempSync(join(tmpdir(), 'vcm-test-'));
  readonly dataDir = join(this.dir, 'data');
  readonly adminKey = `test-${randomUUID()}`;
  readonly super = new Kubectl(join(this.dataDir, 'super', 'admin.kubeconfig'));
  /** All that it has printed. */
  log = '';
  child;
  readonly port = nextPort++;
  readonly gatewayPort = nextPort++;

  /** With `hasNode: false` it runs as an ordinary user, even if the tests run as root. */
  constructor(readonly options = {}) {}

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  get env() {
    return { VCM_ADMIN_TOKEN: this.adminKey, XDG_CONFIG_HOME: this.dir, ...this.options.env };
  }

  command(args) {
    const command = [process.execPath, join(ROOT, 'bin', 'vcm.js'), ...args];
    return this.options.hasNode === false ? asOrdinaryUser(command, this.dir) : command;
  }

  upArguments() {
    const ports = [`--port=${this.port}`, `--gateway-port=${this.gatewayPort}`];
    return ['up', `--data-dir=${this.dataDir}`, ...ports, ...(this.options.flags ?? [])];
  }

  async start() {
    const [command, ...args] = this.command(this.upArguments());
    const from = this.log.length;
    this.child = spawn('setpriv', ['--pdeathsig=KILL', command, ...args], { env: { ...process.env, ...this.env } });
    await new Promise((resolve, reject) => {
      const hear = (text) => (this.log += text).includes('vcm is up', from) && resolve();
      this.child.stdout.on('data', hear);
      this.child.stderr.on('data', hear);
      this.child.on('exit', () => reject(new Error(`vcm up ended:\n${this.log}`)));
    });
    return this;
  }

  /** Resolves to the exit code. */
  async stop(signal = 'SIGINT') {
    const { child } = this;
    if (!child || child.exitCode !== null || child.signalCode) return child?.exitCode;
    child.kill(signal);
    return (await once(child, 'exit'))[0];
  }

  async dispose() {
    await this.stop();
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 10 });
  }

  /** Runs a command of the CLI against it. */
  cli(args, env = {}) {
    return attempt(this.command(args), { env: { ...this.env, ...env }, cwd: this.dir });
  }

  async loadToolbox() {
    await output(this.command(['image', 'load', await toolboxArchive()]), { env: this.env });
    return this;
  }

  /** Resolves to `{ status, headers, body }`. A `key` of null sends none. */
  async request(method, path, body, key = this.adminKey) {
    const reply = await fetch(this.url + path, {
      method,
      headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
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
    const cluster = await this.call('POST', `/v1/tenants/${tenant}/clusters?wait=90`, { name, ...fields }, key);
    if (cluster.phase !== 'Running') throw new Error(`Not Running: ${JSON.stringify(cluster)}\n${this.log}`);
    const path = `/v1/tenants/${tenant}/clusters/${name}`;
    const superName = (namespace = 'default') => `vc-${cluster.id}-${namespace}`;
    return Object.assign(await this.kubectlFor(path, {}, key), { id: cluster.id, path, superName });
  }
}
