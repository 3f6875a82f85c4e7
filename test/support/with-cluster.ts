// usage: with-cluster.ts COMMAND...
// Runs a command with KUBECONFIG naming a new virtual cluster of a vcm that Helm has installed, or with
// VCM_DRIVER=process of a `vcm up`. IMAGE names the toolbox image.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Chart } from './chart.ts';
import { Instance } from './instance.ts';
import { KUBECTL_ENV } from './kubectl.ts';
import { Platform } from './platform.ts';
import { TOOLBOX } from './toolbox.ts';

const TOOLS = ['node', 'kubectl'];
const [command, ...args] = process.argv.slice(2);
const owner = process.env.VCM_DRIVER === 'process' ? new Instance() : new Platform();
try {
  await owner.start(undefined, TOOLS);
  const vcm = await (owner instanceof Platform ? new Chart(owner).install() : owner.loadToolbox(...TOOLS));
  const { kubeconfig } = await vcm.createCluster('team', 'dev');
  const env = { ...process.env, ...KUBECTL_ENV, KUBECONFIG: kubeconfig, IMAGE: TOOLBOX };
  const [code] = await once(spawn(command, args, { env, stdio: 'inherit' }), 'exit');
  process.exitCode = code ?? 1;
  if (code !== 0) console.error(vcm.log || (await vcm.logs()));
} finally {
  await owner.dispose();
}
