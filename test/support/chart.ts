import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent } from 'undici';
import { HELPER_IMAGE } from '#libs/embedded/node/images';
import { ROOT } from '#setup/root';
import { attempt } from './command.ts';
import { eventually } from './eventually.ts';
import { CONTROL_PLANE, VCM_IMAGE, vcmArchive } from './images.ts';
import { Installation } from './installation.ts';
import { object } from './manifests.ts';
import { ALLOW_SIMULATED } from './simulated-nodes.ts';

export const CHART = join(ROOT, 'deploy', 'chart');
const NAMESPACE = 'vcm';

/** vcm as Helm installs it into a Platform, with two replicas of each part. */
export class Chart extends Installation {
  log = '';

  constructor(platform) {
    super();
    this.platform = platform;
  }

  get super() {
    return this.platform.super;
  }

  async install(values = {}) {
    const { block, databaseUrl, cleanUp } = this.platform;
    cleanUp.defer(() => rmSync(this.dir, { recursive: true }));
    await this.platform.load(await vcmArchive());
    const [apiIp, gatewayIp] = [10, 11].map((last) => block.apiIp.replace(/1$/, last));
    const stringData = {
      DATABASE_URL: databaseUrl,
      VCM_ENCRYPTION_KEY: 'k'.repeat(32),
      VCM_ADMIN_TOKEN: this.adminKey,
    };
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await this.super.apply(
      object('Namespace', NAMESPACE, { metadata: { labels } }),
      object('Secret', `${NAMESPACE}/vcm`, { stringData }),
    );
    this.url = `https://${apiIp}`;
    const file = join(this.dir, 'values.json');
    const own = {
      image: VCM_IMAGE,
      controlPlane: CONTROL_PLANE,
      policy: { ...ALLOW_SIMULATED, podCidrs: [block.podCidr] },
      manager: { url: this.url, service: { clusterIP: apiIp } },
      gateway: { url: `https://${gatewayIp}`, service: { type: 'ClusterIP', clusterIP: gatewayIp } },
      syncer: { helperImage: HELPER_IMAGE },
    };
    writeFileSync(file, JSON.stringify({ ...own, ...values }));
    await this.super
      .helm('install', 'vcm', CHART, '-n', NAMESPACE, '-f', file, '--wait', '--timeout=120s')
      .catch(async (error) => {
        throw new Error(`${error.message}\n${await this.logs()}`);
      });
    const ca = (await this.super.get(`configmap vcm-ca -n ${NAMESPACE}`)).data['ca.crt'];
    writeFileSync(join(this.dir, 'ca.crt'), ca);
    this.dispatcher = new Agent({ connect: { ca } });
    cleanUp.defer(() => this.dispatcher.destroy());
    await eventually(() => this.call('GET', '/readyz'));
    return this;
  }

  async logs(role = '') {
    const selector = `app.kubernetes.io/${role ? `component=${role}` : 'name=vcm'}`;
    return (await this.super.attempt(`logs -n ${NAMESPACE} -l ${selector} --tail=60 --prefix`)).stdout;
  }

  cli(args) {
    const env = { VCM_SERVER: this.url, VCM_TOKEN: this.adminKey, NODE_EXTRA_CA_CERTS: join(this.dir, 'ca.crt') };
    return attempt([process.execPath, join(ROOT, 'bin', 'vcm.js'), ...args], { env, cwd: this.dir });
  }

  /** The Lease's table of a role's workers, by the names of their pods. */
  async workers(role) {
    const lease = (await this.super.list(`leases -n ${NAMESPACE}`)).find(({ metadata }) =>
      metadata.name.includes(role),
    );
    const table = JSON.parse(lease.metadata.annotations['vcm.io/workers']);
    return Object.entries(table).map(([name, worker]) => ({ ...worker, pod: name.split(':')[0] }));
  }

  async metricsOf(role) {
    const pods = await this.super.list(`pods -n ${NAMESPACE} -l app.kubernetes.io/component=${role}`);
    const texts = await Promise.all(
      pods.map(async ({ status }) => (await fetch(`http://${status.podIP}:9090/metrics`)).text()),
    );
    return texts.join('');
  }
}
