import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { announce, runStep } from './commands.js';
import { ROOT } from './root.js';

/** @type {(path: string) => string[]} */
const sourcesIn = (path) =>
  readdirSync(join(ROOT, path), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts') && !name.endsWith('.spec.ts'))
    .sort()
    .map((name) => join(path, name));

/**
 * Does a step unless `stamp` shows that it was done from the same inputs.
 * @type {(stamp: string, inputs: string[], step: () => void) => void}
 */
const whenChanged = (stamp, inputs, step) => {
  const hash = createHash('sha256');
  for (const input of inputs) hash.update(input).update(readFileSync(join(ROOT, input)));
  const digest = hash.digest('hex');
  const path = join(ROOT, stamp);
  if (existsSync(path) && readFileSync(path, 'utf8') === digest) return;
  step();
  writeFileSync(path, digest);
};

/** Installs the dependencies and compiles the checkout, as far as either is out of date. */
export const build = () => {
  const options = { cwd: ROOT };
  whenChanged('node_modules/.vcm-stamp', ['package-lock.json'], () => {
    announce('Installing npm packages');
    runStep('npm', ['ci', '--include=dev', '--no-audit', '--no-fund'], options);
  });
  whenChanged('libs/db/generated/.vcm-stamp', ['prisma/schema.prisma', 'package-lock.json'], () => {
    announce('Generating the database client');
    // Prisma wants to download an engine that generating never runs. Any file will do in its place.
    const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
    runStep('node_modules/.bin/prisma', ['generate', '--no-hints'], { ...options, env });
  });
  whenChanged('dist/.vcm-stamp', ['tsconfig.json', ...sourcesIn('apps'), ...sourcesIn('libs')], () => {
    announce('Compiling');
    runStep('node_modules/.bin/tsc', ['--noCheck'], options);
  });
};
