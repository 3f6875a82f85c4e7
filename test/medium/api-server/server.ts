import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LocalPlane } from '#libs/control-plane/process/local-plane';
import { extended } from '#libs/control-plane/program';
import { describeSuperCluster } from '#libs/embedded/super-plane';
import { NAMESPACES } from '#libs/kube/resources';
import { createClusterKeys } from '#libs/pki/cluster-keys';
import { claimPort } from '#libs/runtime/ports';
import { until } from '#libs/runtime/until';
import { DEFAULT_RELEASE } from '#setup/programs';

/** One real API server and its etcd, with no controllers, scheduler or node. */
export class ApiServer {
  async start() {
    const host = '127.0.0.1';
    this.dir = mkdtempSync(join(tmpdir(), 'vcm-medium-'));
    this.plane = {
      release: DEFAULT_RELEASE,
      keys: await createClusterKeys('medium'),
      serviceCidr: '10.96.0.0/24',
      apiIp: '10.96.0.1',
      host,
      etcdSize: 2 ** 28,
      apiPort: await claimPort(host),
    };
    const [etcd, apiServer] = await describeSuperCluster(this.plane, false);
    // Secrets are watched straight from etcd, so that compacting it expires their versions.
    this.programs = [etcd, extended(apiServer, { flags: { 'watch-cache-sizes': 'secrets#0' } })];
    await this.launch();
  }

  /** It is replaced by a restart. */
  get client() {
    return this.local.client;
  }

  async launch() {
    this.local = await LocalPlane.launch(this.dir, this.plane, this.programs, (cause) => console.error(cause));
    await until('the API server', () => this.local.requireReady().then(() => true));
  }

  stop() {
    return this.local?.stop();
  }

  async createNamespace(name) {
    await this.client.create(NAMESPACES, { metadata: { name } });
    return name;
  }

  /** Makes etcd forget every version before the present one. */
  async compact() {
    await using etcd = (await this.local.connectToEtcd())[0];
    const { header } = await etcd.call('Maintenance/Status', {});
    await etcd.call('KV/Compact', { revision: header.revision, physical: true });
  }

  async dispose() {
    await this.stop();
    rmSync(this.dir, { recursive: true, force: true });
  }
}
