import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { announce, runStep } from './commands.ts';
import { ROOT } from './root.ts';

const CLIENT_TYPES = 'libs/client/schema.ts';
const CONSOLE = 'apps/console';

const sourcesIn = (path: string): string[] =>
  readdirSync(join(ROOT, path), { recursive: true, encoding: 'utf8' })
    .filter((name) => /(?<!\.spec)\.(tsx?|css|html|svg)$/.test(name))
    .sort()
    .map((name) => join(path, name))
    .filter((file) => file !== CLIENT_TYPES);

/** Does a step unless `stamp` shows that it was done from the same inputs. */
function whenChanged(stamp: string, inputs: string[], step: () => void): void {
  const hash = createHash('sha256');
  for (const input of inputs) hash.update(input).update(readFileSync(join(ROOT, input)));
  const digest = hash.digest('hex');
  const path = join(ROOT, stamp);
  if (existsSync(path) && readFileSync(path, 'utf8') === digest) return;
  step();
  writeFileSync(path, digest);
}

/** Installs the dependencies and compiles the checkout, as far as either is out of date. */
export function build(): void {
  // An installed package comes built, and without its source.
  if (!existsSync(join(ROOT, 'tsconfig.json'))) return;
  const options = { cwd: ROOT };
  whenChanged('node_modules/.vcm-stamp', ['package-lock.json'], () => {
    announce('Installing npm packages');
    // Scripts would start this build again. A global install from git hands its settings down to here.
    const here = ['--ignore-scripts', '--global=false', '--location=project', `--prefix=${ROOT}`, '--dry-run=false'];
    runStep('npm', ['ci', '--include=dev', '--no-audit', '--no-fund', ...here], options);
  });
  whenChanged('libs/db/generated/.vcm-stamp', ['prisma/schema.prisma', 'package-lock.json'], () => {
    announce('Generating the database client');
    // Prisma wants to download an engine that generating never runs. Any file will do in its place.
    const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
    runStep('node_modules/.bin/prisma', ['generate', '--no-hints'], { ...options, env });
  });
  const server = [
    ...sourcesIn('apps').filter((file) => !file.startsWith(CONSOLE)),
    ...sourcesIn('libs'),
    ...sourcesIn('setup'),
  ];
  whenChanged('dist/.vcm-stamp', ['tsconfig.json', 'package-lock.json', ...server], () => {
    announce('Compiling');
    // The output of a file that has moved would still answer to its old name.
    for (const output of ['apps', 'libs', '.tsbuildinfo'])
      rmSync(join(ROOT, 'dist', output), { recursive: true, force: true });
    runStep('node_modules/.bin/tsc', ['--noCheck'], options);
    runStep(process.execPath, ['dist/apps/api/write-client-types.js'], options);
    const declare = ['--noCheck', '--declaration', '--emitDeclarationOnly', '--module', 'nodenext', '--ignoreConfig'];
    const places = ['libs/client/index.ts', '--rootDir', '.', '--outDir', 'dist'];
    runStep('node_modules/.bin/tsc', [...declare, ...places], options);
  });
  const shared = [...sourcesIn('libs/client'), ...sourcesIn('libs/contract'), 'package-lock.json'];
  whenChanged('dist/.vcm-console-stamp', [...sourcesIn(CONSOLE), ...shared], () => {
    announce('Building the console');
    runStep('node_modules/.bin/vite', ['build', CONSOLE, '--logLevel', 'warn'], options);
  });
}
