import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { KubeClient } from '#libs/kube/client';
import { expiryOf } from '#libs/pki/certificates';
import { describeError } from '#libs/runtime/errors';
import { writeFiles } from '#libs/runtime/files';
import { SupervisedProcess } from '#libs/runtime/supervised-process';
import { until } from '#libs/runtime/until';
import { adminConnection } from '../access.ts';
import { NotReady, type ControlPlane } from '../driver.ts';
import { EtcdClient } from '../etcd/client.ts';
import { answersPing, requireApiReady } from '../health.ts';
import { argumentsOf, endpointOf, type Plane, type Program } from '../program.ts';
import { ETCD_PEER_SOCKET, ETCD_SOCKET } from '../programs/etcd.ts';
import { commandOf } from './programs.ts';

export const logFileOf = (dir: string, program: string): string => join(dir, 'logs', `${program}.log`);

const markOf = ({ release }: Plane): string => `bootstrapped-${release}`;

async function acceptsConnections(dir: string, socketName: string): Promise<boolean> {
  // The path of a socket may have 107 bytes, which the directory's own may exceed.
  await using directory = await open(dir);
  const socket = connect(`/proc/self/fd/${directory.fd}/${socketName}`);
  await once(socket, 'connect').finally(() => socket.destroy());
  return true;
}

/** A control plane as supervised processes of this machine. */
export class LocalPlane implements ControlPlane {
  private readonly processes: SupervisedProcess[] = [];
  private readonly stopping = new AbortController();
  private starting: Promise<unknown> = Promise.resolve();
  private lastFailure: string | undefined;
  private isBootstrapped = false;
  private isStorageOnly = false;

  private constructor(
    private readonly dir: string,
    readonly plane: Plane,
    readonly client: KubeClient,
    readonly certifiedUntil: Date,
    private readonly onFailure: (reason: string) => void,
    private readonly launcher: string[] | undefined,
  ) {}

  /** `programs` begins with etcd and the API server. `onFailure` hears when one ends; it is then started again. */
  static async launch(
    dir: string,
    plane: Plane,
    programs: Program[],
    onFailure: (reason: string) => void,
    launcher?: string[],
  ): Promise<LocalPlane> {
    const files = Object.fromEntries(programs.flatMap((program) => Object.entries(program.files)));
    await writeFiles(dir, files);
    const client = new KubeClient(await adminConnection(endpointOf(plane), plane.keys, 'vcm:manager'));
    const launched = new LocalPlane(
      dir,
      plane,
      client,
      expiryOf(files['serving.crt'] ?? plane.keys.ca.cert),
      onFailure,
      launcher,
    );
    launched.isBootstrapped = existsSync(join(dir, markOf(plane)));
    launched.isStorageOnly = programs.length === 1;
    launched.starting = launched.startInOrder(programs).catch((error: unknown) => {
      if (!launched.stopping.signal.aborted) onFailure((launched.lastFailure = describeError(error)));
    });
    return launched;
  }

  get endpoint(): string {
    return endpointOf(this.plane);
  }

  get etcdSize(): number {
    return this.plane.etcdSize;
  }

  isServing(): Promise<boolean> {
    return answersPing(this.client);
  }

  async connectToEtcd(): Promise<EtcdClient[]> {
    return [await EtcdClient.inDirectory(this.dir)];
  }

  async requireReady(): Promise<undefined> {
    if (this.isStorageOnly) return;
    await requireApiReady(this.client, this.isBootstrapped).catch((error: unknown) => {
      const crashed = this.processes.find(({ pid }) => pid === undefined);
      throw crashed
        ? new NotReady('Crashing', crashed.lastFailure)
        : this.lastFailure
          ? new Error(this.lastFailure)
          : error;
    });
    if (!this.isBootstrapped) await writeFiles(this.dir, { [markOf(this.plane)]: '' });
    [this.isBootstrapped, this.lastFailure] = [true, undefined];
    const down = this.processes.find(({ isUp }) => !isUp);
    if (down) throw new NotReady('Degraded', down.lastFailure);
  }

  /** Twice, since a CoreDNS that is starting may have read its files and not yet hear the signal. */
  reloadDns(): void {
    const reload = (): void => this.processes.find(({ name }) => name === 'coredns')?.signal('SIGUSR1');
    reload();
    setTimeout(reload, 3000).unref();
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
    if (!apiServer) return;
    this.start(apiServer);
    await until('the API server', () => this.client.text('/healthz'), { ...patiently, intervalMs: 100 });
    for (const program of clients) this.start(program);
  }

  private start(program: Program): void {
    const { name, flags, env } = program;
    const onFailure = (reason: string): void => this.onFailure((this.lastFailure = reason));
    this.processes.push(
      new SupervisedProcess({
        name,
        command: commandOf(name, this.plane),
        args: argumentsOf(flags),
        cwd: this.dir,
        launcher: this.launcher,
        env,
        logFile: logFileOf(this.dir, name),
        leftovers: name === 'etcd' ? [ETCD_SOCKET, ETCD_PEER_SOCKET].map((socket) => join(this.dir, socket)) : [],
        // Only etcd holds data. The API server would take a minute to let go of its watches.
        stopSignal: name === 'etcd' ? 'SIGTERM' : 'SIGKILL',
        onFailure,
      }),
    );
  }
}
