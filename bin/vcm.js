#!/usr/bin/env node
import './require-node.js';
import { existsSync } from 'node:fs';

const has = (/** @type {string} */ path) => existsSync(new URL(path, import.meta.url));
const main = '../dist/apps/server/main.js';
const args = process.argv.slice(2);
const isServer = args[0] === 'up';

if (isServer || !has(main)) {
  // Node runs no TypeScript under node_modules, so an installed package has the set-up compiled.
  const { prepare } = await import(has('../setup/prepare.ts') ? '../setup/prepare.ts' : '../dist/setup/prepare.js');
  const hasOwnSuperCluster =
    process.env.VCM_SUPER_KUBECONFIG || args.some((arg) => arg.startsWith('--super-kubeconfig'));
  await prepare(isServer ? { node: !hasOwnSuperCluster, tests: false } : undefined);
}
await import(main);
