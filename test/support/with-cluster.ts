// usage: with-cluster.ts COMMAND...
// Runs a command with KUBECONFIG naming a new virtual cluster, and IMAGE the toolbox image.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Instance } from './instance.ts';
import { TOOLBOX } from './toolbox.ts';

const [command, ...args] = process.argv.slice(2);
const vcm = new Instance();
try {
  await (await vcm.start()).loadToolbox();
  const { kubeconfig } = await vcm.createCluster('team', 'dev');
  const env = { ...process.env, KUBECONFIG: kubeconfig, IMAGE: TOOLBOX };
  const [code] = await once(spawn(command, args, { env, stdio: 'inherit' }), 'exit');
  process.exitCode = code ?? 1;
  if (code !== 0) console.error(vcm.log);
} finally {
  await vcm.dispose();
}
