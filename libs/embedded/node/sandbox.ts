import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { digest } from '#libs/domain/names';
import { Cgroup, isUnified } from '#libs/runtime/cgroup';
import { describeError, UserError } from '#libs/runtime/errors';
import { writeFiles } from '#libs/runtime/files';
import type { Logger } from '#libs/runtime/logger';
import type { MachineShare } from '#libs/runtime/machine-share';
import { run } from '#libs/runtime/run';
import { SupervisedProcess } from '#libs/runtime/supervised-process';
import { until } from '#libs/runtime/until';
import { KUBERNETES_NODE, programPath } from '#setup/programs';
import type { AddressBlock } from '../address-block.ts';
import { initScript, NODE_DIR, SYSTEM_CGROUP } from './isolation.ts';
import { connectToHost } from './link.ts';

const NAMESPACES = ['--net', '--pid', '--mount', '--cgroup'];

/** The namespaces and cgroups that the embedded node lives in. They go with it, and so does all that it changed. */
export class Sandbox implements AsyncDisposable {
  readonly loss = Promise.withResolvers<void>();
  private readonly processes: SupervisedProcess[] = [];
  private initPid = '';

  private constructor(
    readonly dir: string,
    private readonly block: AddressBlock,
    private readonly cgroup: Cgroup,
    private readonly log: Logger,
  ) {}

  static async open(dir: string, block: AddressBlock, log: Logger, share?: MachineShare): Promise<Sandbox> {
    await writeFiles(dir, { 'resolv.conf': `nameserver ${block.uplinkDns}\n` });
    let sandbox: Sandbox | undefined;
    try {
      // A kubelet removes every pod cgroup that it does not know, so each node needs a tree of its own.
      const cgroup = await Cgroup.create(`vcm-${digest(dir)}`, share?.cgroup, {
        tasks: share?.tasks,
        weight: availableParallelism(),
      });
      sandbox = new Sandbox(dir, block, cgroup, log);
      await sandbox.isolate();
      return sandbox;
    } catch (error) {
      await sandbox?.[Symbol.asyncDispose]();
      throw new UserError(
        `Cannot make the embedded node: ${describeError(error)}. It needs root with all capabilities. ` +
          'Without those, give vcm a cluster with --super-kubeconfig.',
      );
    }
  }

  /** Runs a command in the node, to its end. */
  run(command: string[], input?: string): Promise<string> {
    return run(this.inside(command), { input });
  }

  /** Where this process finds what the node has mounted in its directory. */
  pathTo(name: string): string {
    return join(`/proc/${this.initPid}/root`, NODE_DIR, name);
  }

  /** Keeps a program running in the node. */
  start(name: string, command: string[]): SupervisedProcess {
    return this.supervise(name, [...this.cgroup.launcher(SYSTEM_CGROUP), ...this.inside(command)]);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.processes.map((each) => each.stop()));
    await this.cgroup[Symbol.asyncDispose]();
    // The kernel would remove it too, but later.
    if (this.initPid) await run(['ip', 'link', 'delete', this.block.linkName]).catch(() => undefined);
  }

  private inside(command: string[]): string[] {
    return ['nsenter', '--target', this.initPid, ...NAMESPACES, ...command];
  }

  private supervise(name: string, [command = '', ...args]: string[], onEnd?: () => void): SupervisedProcess {
    const supervised = new SupervisedProcess({
      name,
      command,
      args,
      cwd: this.dir,
      logFile: join(this.dir, 'logs', `${name}.log`),
      stopSignal: 'SIGKILL',
      onFailure: (cause) => {
        this.log.warn({ cause }, 'A program of the embedded node ended');
        onEnd?.();
      },
    });
    this.processes.push(supervised);
    return supervised;
  }

  async isolate(): Promise<void> {
    const unshare = ['unshare', ...NAMESPACES, '--kill-child', '--mount-proc'];
    const init = ['sh', '-c', initScript(this.cgroup.hierarchies), programPath(KUBERNETES_NODE)];
    const command = [...this.cgroup.launcher(), ...unshare, ...init];
    // New namespaces would have no network, and the pid of the old ones must never be entered again.
    const holder = this.supervise('node', command, () => {
      this.loss.resolve();
      for (const each of this.processes) void each.stop();
    });
    const findInit = async (): Promise<string | false> => {
      if (holder.lastFailure) throw new Error(holder.lastFailure);
      const pid = (await readFile(`/proc/${holder.pid}/task/${holder.pid}/children`, 'utf8')).trim();
      return pid !== '' && existsSync(`/proc/${pid}/root/run/ready`) && pid;
    };
    this.initPid = await until('its namespaces', findInit, { timeoutMs: 10_000, intervalMs: 10 });
    await this.shareOutControllers(String(holder.pid));
    await connectToHost(this.initPid, this.block);
    const uplink = ['--configure', '--mtu=65520', `--cidr=${this.block.uplinkCidr}`, '--disable-host-loopback'];
    this.supervise('uplink', ['slirp4netns', ...uplink, this.initPid, 'uplink']);
  }

  /** In cgroup v2, only a cgroup without processes can hand its controllers down. */
  private async shareOutControllers(holderPid: string): Promise<void> {
    for (const { path } of this.cgroup.hierarchies.filter(isUnified))
      await writeFile(join(path, SYSTEM_CGROUP, 'cgroup.procs'), holderPid);
    await this.cgroup.shareOutControllers();
  }
}
