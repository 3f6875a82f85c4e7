import { mkdir, readdir, rm } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { LogQuery } from '#libs/contract/logs';
import { asCidrs } from '#libs/domain/addresses';
import type { Policy } from '#libs/domain/policy';
import type { Service } from '#libs/kube/objects';
import { describeError } from '#libs/runtime/errors';
import { readIfPresent, writeFiles, writePrivateFile } from '#libs/runtime/files';
import { localAddresses } from '#libs/runtime/hosts';
import { lastLines } from '#libs/runtime/log-file';
import type { Logger } from '#libs/runtime/logger';
import type { MachineShare } from '#libs/runtime/machine-share';
import { claimPort, releasePort, reservePort } from '#libs/runtime/ports';
import { sharedRun } from '#libs/runtime/shared-run';
import { SYSTEM_PORTS, type SystemService } from '#libs/translate/service';
import { stillServes, type ClusterSpec, type ControlPlane, type Driver } from '../driver.ts';
import { DNS_CLIENTS_FILE, dnsClientRules } from '../programs/dns.ts';
import type { SystemObjects } from '../system-objects.ts';
import { describeVirtualCluster, type VirtualPlane } from '../virtual-cluster.ts';
import { publishEndpoints, type Ports } from './endpoints.ts';
import { PlaneLimits } from './limits.ts';
import { LocalPlane, logFileOf } from './local-plane.ts';
import { requirePrograms } from './programs.ts';

export interface ProcessDriverOptions extends Pick<VirtualPlane, 'host' | 'agent' | 'dnsUpstreams' | 'etcdSize'> {
  /** Gets a directory for each cluster. */
  dir: string;
  system: SystemObjects;
  policy: Policy;
  /** Whom the DNS servers answer. Each cluster's network policies keep its pods from those of the others. */
  podRanges: { all: string[]; onChange: (listener: () => Promise<void>) => void };
  /** Without it, control planes have no limits. */
  machineShare?: MachineShare;
  log: Logger;
}

const DNS_RELOADS_WITHIN_MS = 300;

/** Runs control planes as processes of this machine. */
export class ProcessDriver implements Driver {
  // A start is all computation, so more at once only makes each one slower.
  readonly startsAtOnce = availableParallelism() + 2;
  private readonly launches = new Map<string, { spec: ClusterSpec; ports: Ports; plane: LocalPlane }>();
  // A cluster keeps its ports while it is stopped, since its pods' traffic is still sent to them.
  private readonly ports = new Map<string, Ports>();

  private readonly updateDnsClients = sharedRun(async () => {
    const rules = this.dnsRules();
    for (const [id, { plane }] of this.launches) if (await this.writeDnsClients(id, rules)) plane.reloadDns();
    await sleep(DNS_RELOADS_WITHIN_MS);
  });

  private constructor(
    private readonly options: ProcessDriverOptions,
    private readonly limits?: PlaneLimits,
  ) {
    const onError = (error: unknown): void =>
      options.log.error({ cause: describeError(error) }, 'Cannot tell the DNS servers whom to answer');
    options.podRanges.onChange(() => this.updateDnsClients().catch(onError));
  }

  static async open(options: ProcessDriverOptions): Promise<ProcessDriver> {
    const { machineShare, policy } = options;
    const driver = new ProcessDriver(
      options,
      machineShare && (await PlaneLimits.open(machineShare, policy.controlPlaneLimits)),
    );
    await mkdir(options.dir, { recursive: true, mode: 0o700 });
    const entries = await readdir(options.dir, { withFileTypes: true });
    for (const { name: id } of entries.filter((entry) => entry.isDirectory())) {
      const saved = await readIfPresent(driver.portsFile(id));
      if (saved) driver.ports.set(id, JSON.parse(saved) as Ports);
      Object.values(driver.ports.get(id) ?? {}).forEach(reservePort);
    }
    return driver;
  }

  routing(service: SystemService): Service['spec'] {
    return { ports: SYSTEM_PORTS[service] };
  }

  async run(spec: ClusterSpec): Promise<ControlPlane> {
    const { system, host } = this.options;

    const before = this.launches.get(spec.id);
    const { plane, ports } = before && stillServes(before.spec, before.plane, spec) ? before : await this.launch(spec);
    await publishEndpoints(system, spec.id, host, ports);
    return plane;
  }

  prepare = requirePrograms;

  isRunning(id: string): boolean {
    return this.launches.has(id);
  }

  async logs(id: string, { program, replica, lines }: LogQuery): Promise<string | undefined> {
    return replica === 0 ? lastLines(logFileOf(join(this.options.dir, id), program), lines) : undefined;
  }

  async stop(id: string): Promise<void> {
    await this.launches.get(id)?.plane.stop();
    this.launches.delete(id);
    await this.limits?.release(id);
  }

  async destroy(id: string): Promise<void> {
    await this.stop(id);
    await rm(join(this.options.dir, id), { recursive: true, force: true });
    Object.values(this.ports.get(id) ?? {}).forEach(releasePort);
    this.ports.delete(id);
  }

  forget(id: string): Promise<void> {
    return this.stop(id);
  }

  async close(): Promise<void> {
    await Promise.all(this.launches.keys().map((id) => this.stop(id)));
  }

  private async launch(spec: ClusterSpec): Promise<{ ports: Ports; plane: LocalPlane }> {
    const { dir, system, log, host, agent, dnsUpstreams, etcdSize } = this.options;
    await requirePrograms(spec);
    await this.stop(spec.id);
    const ports = await this.claimPorts(spec.id);
    const described = { ...spec, host, agent, dnsUpstreams, etcdSize, ...ports };
    const programs = (await describeVirtualCluster(described)).filter(
      ({ name }) => name === 'etcd' || !spec.storageOnly,
    );
    const plane = await LocalPlane.launch(
      join(dir, spec.id),
      described,
      programs,
      (cause) => {
        log.warn({ cluster: spec.id, cause }, 'Restarting a program of a control plane');
        system.announce(spec.id);
      },
      await this.limits?.confine(spec.id),
    );
    this.launches.set(spec.id, { spec, ports, plane });
    // In time for CoreDNS, which starts last.
    await this.writeDnsClients(spec.id, this.dnsRules());
    return { ports, plane };
  }

  private dnsRules(): string {
    const { policy, podRanges } = this.options;
    return dnsClientRules(policy.dnsClientCidrs, asCidrs(localAddresses()), podRanges.all);
  }

  /** Resolves to whether that was a change. */
  private async writeDnsClients(id: string, rules: string): Promise<boolean> {
    const dir = join(this.options.dir, id);
    if ((await readIfPresent(join(dir, DNS_CLIENTS_FILE))) === rules) return false;
    await writeFiles(dir, { [DNS_CLIENTS_FILE]: rules });
    return true;
  }

  private portsFile(id: string): string {
    return join(this.options.dir, id, 'ports.json');
  }

  private async claimPorts(id: string): Promise<Ports> {
    const { host } = this.options;
    const before = this.ports.get(id);
    const [apiPort, dnsPort] = await Promise.all([claimPort(host, before?.apiPort), claimPort(host, before?.dnsPort)]);
    const ports = { apiPort, dnsPort };
    this.ports.set(id, ports);
    if (!isDeepStrictEqual(ports, before)) await writePrivateFile(this.portsFile(id), JSON.stringify(ports));
    return ports;
  }
}
