import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readIfPresent, writePrivateFile } from '#libs/runtime/files';
import { claimPort, releasePort, reservePort } from '#libs/runtime/ports';
import type { ClusterSpec, ControlPlane, Driver } from './driver.ts';
import { LocalPlane } from './local-plane.ts';
import { endpointOf } from './program.ts';
import { describeVirtualCluster, type VirtualPlane } from './virtual-cluster.ts';

export interface ProcessDriverOptions extends Pick<VirtualPlane, 'host' | 'agent' | 'dnsUpstreams' | 'etcdSize'> {
  /** Gets a directory for each cluster. */
  dir: string;
}

type Ports = Pick<VirtualPlane, 'apiPort' | 'dnsPort'>;

/** Runs control planes as processes of this machine. */
export class ProcessDriver implements Driver {
  private readonly planes = new Map<string, ControlPlane & { local: LocalPlane }>();
  // A cluster keeps its ports while it is stopped, since its pods' traffic is still sent to them.
  private readonly ports = new Map<string, Ports>();

  private constructor(private readonly options: ProcessDriverOptions) {}

  static async open(options: ProcessDriverOptions): Promise<ProcessDriver> {
    const driver = new ProcessDriver(options);
    await mkdir(options.dir, { recursive: true, mode: 0o700 });
    const entries = await readdir(options.dir, { withFileTypes: true });
    for (const { name: id } of entries.filter((entry) => entry.isDirectory())) {
      const saved = await readIfPresent(driver.portsFile(id));
      if (saved) driver.ports.set(id, JSON.parse(saved) as Ports);
      Object.values(driver.ports.get(id) ?? {}).forEach(reservePort);
    }
    return driver;
  }

  async launch(spec: ClusterSpec, onFailure: (reason: string) => void): Promise<ControlPlane> {
    const { dir, ...shared } = this.options;
    const ports = await this.claimPorts(spec.id);
    const plane = { ...spec, ...shared, ...ports };
    const local = await LocalPlane.launch(join(dir, spec.id), plane, await describeVirtualCluster(plane), onFailure);
    const running = {
      local,
      endpoint: endpointOf(plane),
      address: { host: plane.host, ...ports },
      isServing: () => local.isServing(),
      requireReady: () => local.requireReady(),
    };
    this.planes.set(spec.id, running);
    return running;
  }

  running(id: string): ControlPlane | undefined {
    return this.planes.get(id);
  }

  async stop(id: string): Promise<void> {
    await this.planes.get(id)?.local.stop();
    this.planes.delete(id);
  }

  async destroy(id: string): Promise<void> {
    await this.stop(id);
    await rm(join(this.options.dir, id), { recursive: true, force: true });
    this.releasePorts(id);
  }

  async close(): Promise<void> {
    await Promise.all(this.planes.keys().map((id) => this.stop(id)));
  }

  private portsFile(id: string): string {
    return join(this.options.dir, id, 'ports.json');
  }

  private releasePorts(id: string): void {
    Object.values(this.ports.get(id) ?? {}).forEach(releasePort);
    this.ports.delete(id);
  }

  private async claimPorts(id: string): Promise<Ports> {
    const { host } = this.options;
    const before = this.ports.get(id);
    const [apiPort, dnsPort] = await Promise.all([claimPort(host, before?.apiPort), claimPort(host, before?.dnsPort)]);
    const ports = { apiPort, dnsPort };
    this.ports.set(id, ports);
    if (apiPort !== before?.apiPort || dnsPort !== before.dnsPort) {
      await writePrivateFile(this.portsFile(id), JSON.stringify(ports));
    }
    return ports;
  }
}
