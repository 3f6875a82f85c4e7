import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadImage, nodeDirIn } from '#libs/embedded/node/images';
import { startPostgres } from '#libs/embedded/postgres';
import { startSuperCluster } from '#libs/embedded/super-cluster';
import { splice } from '#libs/kube/proxy';
import { closerOf, listen } from '#libs/runtime/listen';
import { createLogger } from '#libs/runtime/logger';
import { DEFAULT_RELEASE } from '#setup/programs';
import { output } from './command.ts';
import { CONTROL_PLANE, controlPlaneArchives } from './images.ts';
import { Instance } from './instance.ts';
import { Kubectl } from './kubectl.ts';
import { processesOfContainer } from './processes.ts';
import { ALLOW_SIMULATED } from './simulated-nodes.ts';
import { toolboxArchive } from './toolbox.ts';

const log = createLogger('error');

/** What a platform team has before it installs vcm: a cluster with a real node, and a Postgres that its pods reach. */
export class Platform {
  readonly dir = mkdtempSync(join(tmpdir(), 'vcm-test-'));
  readonly cleanUp = new AsyncDisposableStack();

  async start(releases = [DEFAULT_RELEASE], tools = []) {
    const [embedded, archives] = await Promise.all([
      startSuperCluster(join(this.dir, 'super'), log),
      controlPlaneArchives(...releases),
      this.startPostgres(),
    ]);
    this.block = this.cleanUp.use(embedded).block;
    this.super = new Kubectl(embedded.kubeconfigPath);
    await this.load(...archives, await toolboxArchive(...tools));
    const relay = createServer((socket) =>
      splice(socket, connect(Number(new URL(this.postgres.url).port), '127.0.0.1')),
    );
    this.cleanUp.defer(closerOf(relay));
    const port = await listen(relay, this.block.hostIp, 0);
    this.databaseUrl = Object.assign(new URL(this.postgres.url), { host: `${this.block.hostIp}:${port}` }).href;
    return this;
  }

  load(...archives) {
    return Promise.all(archives.map((archive) => loadImage(nodeDirIn(join(this.dir, 'super')), archive)));
  }

  /** Another `name` is another, empty server at the same address, with the same password. */
  async startPostgres(name = 'postgres') {
    const password = join(this.dir, 'postgres', 'password.json');
    if (name !== 'postgres') await output(['install', '-D', password, join(this.dir, name, 'password.json')]);
    this.postgres = await startPostgres(join(this.dir, name), log);
  }

  stopPostgres() {
    return this.postgres[Symbol.asyncDispose]();
  }

  /** A `vcm up` that runs control planes as pods here. */
  instance({ flags = [], env = {}, controlPlane = {}, kubeconfig = this.super.kubeconfig } = {}) {
    const vcm = new Instance({ env, policy: ALLOW_SIMULATED });
    const file = join(vcm.dir, 'control-plane.json');
    writeFileSync(file, JSON.stringify({ ...CONTROL_PLANE, ...controlPlane }));
    const own = [
      `--control-plane=${file}`,
      `--agent-port=${vcm.port + 1000}`,
      `--super-kubeconfig=${kubeconfig}`,
      '--allow-open-network',
    ];
    vcm.options.flags = ['--driver=kubernetes', `--advertise-address=${this.block.hostIp}`, ...own, ...flags];
    this.cleanUp.defer(() => vcm.dispose());
    return Object.assign(vcm, { super: this.super });
  }

  /** The id on this machine of the first process of a container. */
  async pidOf(namespace, pod, container) {
    const { containerStatuses } = (await this.super.get(`pod ${pod} -n ${namespace}`)).status;
    const id = containerStatuses.find(({ name }) => name === container).containerID.split('//')[1];
    return processesOfContainer(id)[0].pid;
  }

  async dispose() {
    await this.cleanUp.disposeAsync();
    await this.stopPostgres();
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 10 });
  }
}
