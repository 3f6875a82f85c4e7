import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '#setup/root';
import { attempt, output } from './command.ts';
import { Installation } from './installation.ts';
import { Kubectl } from './kubectl.ts';
import { toolboxArchive } from './toolbox.ts';
import { asOrdinaryUser } from './user.ts';

// Tests have a network of their own. These are below the ports that vcm gives its programs.
let nextPort = 10_000;

/** One `vcm up`, with a directory and ports of its own. */
export class Instance extends Installation {
  readonly dataDir = join(this.dir, 'data');
  readonly super = new Kubectl(join(this.dataDir, 'super', 'admin.kubeconfig'));
  /** All that it has printed. */
  log = '';
  child;
  readonly port = nextPort++;
  readonly gatewayPort = nextPort++;

  /** With `hasNode: false` it runs as an ordinary user, even if the tests run as root. */
  constructor(options = {}) {
    super();
    this.options = options;
  }

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  get env() {
    return { VCM_ADMIN_TOKEN: this.adminKey, XDG_CONFIG_HOME: this.dir, ...this.options.env };
  }

  command(args) {
    const command = [process.execPath, join(this.options.checkout ?? ROOT, 'bin', 'vcm.js'), ...args];
    return this.options.hasNode === false ? asOrdinaryUser(command, this.dir) : command;
  }

  upArguments() {
    const ports = [`--port=${this.port}`, `--gateway-port=${this.gatewayPort}`];
    const { policy } = this.options;
    const file = join(this.dir, 'policy.json');
    if (policy) writeFileSync(file, JSON.stringify(policy));
    return [
      'up',
      `--data-dir=${this.dataDir}`,
      ...ports,
      ...(policy ? [`--policy=${file}`] : []),
      ...(this.options.flags ?? []),
    ];
  }

  async start() {
    const [command, ...args] = this.command(this.upArguments());
    const from = this.log.length;
    // The kernel shares busy processors out by session. In the tests' own, all servers together would get one share.
    const options = { env: { ...process.env, ...this.env }, detached: true };
    this.child = spawn('setpriv', ['--pdeathsig=KILL', command, ...args], options);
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
  cli(args, env = {}, input = '') {
    return attempt(this.command(args), { input, env: { ...this.env, ...env }, cwd: this.dir });
  }

  /** The first cluster comes from the pool, which is then not refilled unless the option `keepsPool` says so. */
  async afterCreating() {
    if (this.options.keepsPool || this.hasEmptiedPool) return;
    this.hasEmptiedPool = true;
    await this.request('PATCH', '/v1/versions/1.34', { poolSize: 0 });
  }

  async loadToolbox(...more) {
    await output(this.command(['image', 'load', await toolboxArchive(...more)]), { env: this.env });
    return this;
  }
}
