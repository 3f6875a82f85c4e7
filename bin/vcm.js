#!/usr/bin/env node
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const main = new URL('../dist/apps/cli/main.js', import.meta.url);
const args = process.argv.slice(2);
const isServer = args[0] === 'up';

if (isServer || !existsSync(main)) {
  const { prepare, NODE_PATH } = await import('../setup/prepare.js');
  const hasOwnSuperCluster =
    process.env.VCM_SUPER_KUBECONFIG || args.some((arg) => arg.startsWith('--super-kubeconfig'));
  await prepare(isServer ? { node: !hasOwnSuperCluster, tests: false } : undefined);
  if (NODE_PATH === process.execPath) await import(main.href);
  else (await import('../setup/hand-over.js')).handOver([NODE_PATH, fileURLToPath(main), ...args]);
} else {
  await import(main.href);
}
