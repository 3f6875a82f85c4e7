import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { KubeClient } from '#libs/kube/client';
import { KubeError } from '#libs/kube/kube-error';
import { describeError } from '#libs/runtime/errors';
import { writeFiles } from '#libs/runtime/files';
import { SupervisedProcess } from '#libs/runtime/supervised-process';
import { until } from '#libs/runtime/until';
import { COREDNS, ETCD, kubernetesServer, programPath } from '#setup/programs';
import { adminConnection } from './access.ts';
import { Degraded } from './driver.ts';
import { withoutBootstrapChecks } from './health.ts';
import { argumentsOf, endpointOf, type Plane, type Program } from './program.ts';
import { ETCD_PEER_SOCKET, ETCD_SOCKET } from './programs/etcd.ts';

const markOf = ({ release }: Plane): string => `bootstrapped-${release}`;

function commandOf({ name }: Program, release: string): string {
  return programPath(name === 'etcd' ? ETCD : name === 'coredns' ? COREDNS : kubernetesServer(release), name);
}

async function acceptsConnections(dir: string, socketName: string): Promise<boolean> {
  // The path of a socket may have 107 bytes, which the directory's own may exceed.
  await using directory = await open(dir);
  const socket = connect(`/proc/self/fd/${directory.fd}/${socketName}`);
  await once(socket, 'connect').finally(() => socket.destroy());
  return true;
}

/** A control plane as supervised processes of this machine. */
export class LocalPlane {
  private readonly processes: SupervisedProcess[] = [];
  private readonly stopping = new AbortController();
  private starting: Promise<unknown> = Promise.resolve();
  private lastFailure: string | undefined;
  private isBootstrapped = false;

  private constructor(
    private readonly dir: string,
    readonly plane: Plane,
    readonly client: KubeClient,
    private readonly onFailure: (reason: string) => void,
  ) {}

  /** `programs` begins with etcd and the API server. `onFailure` hears when one ends; it is then started again. */
  static async launch(
    dir: string,
    plane: Plane,
    programs: Program[],
    onFailure: (reason: string) => void,
  ): Promise<LocalPlane> {
    await writeFiles(dir, Object.fromEntries(programs.flatMap(({ files }) => Object.entries(files))));
    const client = new KubeClient(await adminConnection(endpointOf(plane), plane.keys, 'vcm:manager'));
    const launched = new LocalPlane(dir, plane, client, onFailure);
    launched.isBootstrapped = existsSync(join(dir, markOf(plane)));
    launched.starting = launched.startInOrder(programs).catch((error: unknown) => {
      if (!launched.stopping.signal.aborted) onFailure((launched.lastFailure = describeError(error)));
    });
    return launched;
  }

  /** Whether the API server answers, if not yet every call. */
  async isServing(): Promise<boolean> {
    return this.client.text('/livez/ping', { timeoutMs: 2000 }).then(Boolean, () => false);
  }

  /** Resolves if the control plane is ready, and otherwise throws the reason. */
  async requireReady(): Promise<true> {
    try {
      await this.client.text(this.isBootstrapped ? withoutBootstrapChecks('/readyz') : '/readyz', { timeoutMs: 5000 });
    } catch (error) {
      const failing = error instanceof KubeError && error.message.match(/(?<=^\[-\])\S+/gm);
      if (failing) throw new Error(`The API server is waiting for ${failing.join(', ')}`);
      throw new Error(this.lastFailure ?? `The API server does not answer: ${describeError(error)}`);
    }
    if (!this.isBootstrapped) await writeFiles(this.dir, { [markOf(this.plane)]: '' });
    this.isBootstrapped = true;
    const down = this.processes.find(({ pid }) => pid === undefined);
    if (down) throw new Degraded(down.lastFailure);
    return true;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.client.close();
    await this.starting;
    await Promise.all(this.processes.map((each) => each.stop()));
  }

  // Each program would wait for the one before it by itself, but in steps of a whole second.
  private async startInOrder([etcd, apiServer, ...clients]: Program[]): Promise<void> {
    const patiently = { timeoutMs: Infinity, signal: this.stopping.signal };
    if (etcd) this.start(etcd);
    await until('etcd', () => acceptsConnections(this.dir, ETCD_SOCKET), { ...patiently, intervalMs: 10 });
    if (apiServer) this.start(apiServer);
    await until('the API server', () => this.client.text('/healthz'), { ...patiently, intervalMs: 100 });
    for (const program of clients) this.start(program);
  }

  private start(program: Program): void {
    const { name, flags, env } = program;
    const onFailure = (reason: string): void => this.onFailure((this.lastFailure = reason));
    this.processes.push(
      new SupervisedProcess({
        name,
        command: commandOf(program, this.plane.release),
        args: argumentsOf(flags),
        cwd: this.dir,
        env,
        logFile: join(this.dir, 'logs', `${name}.log`),
        leftovers: name === 'etcd' ? [ETCD_SOCKET, ETCD_PEER_SOCKET].map((socket) => join(this.dir, socket)) : [],
        // Only etcd holds data. The API server would take a minute to let go of its watches.
        stopSignal: name === 'etcd' ? 'SIGTERM' : 'SIGKILL',
        onFailure,
      }),
    );
  }
}
