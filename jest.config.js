import { fileURLToPath } from 'node:url';

const common = {
  extensionsToTreatAsEsm: ['.ts'],
  testEnvironmentOptions: { customExportConditions: ['source', 'node'] },
  modulePathIgnorePatterns: ['<rootDir>/dist/'],
  transform: {
    '\\.ts$': [
      '@swc/jest',
      {
        jsc: {
          target: 'esnext',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true, decoratorMetadata: true },
        },
      },
    ],
  },
};

// Only root can start a node with real containers.
const isRoot = process.getuid() === 0;
if (!isRoot) console.warn('Not running as root: the tests in test/node, which start containers, are left out.');

// Jest forks its workers with this program, which gives each a network of its own.
process.env.VCM_TEST_NODE = process.execPath;
process.execPath = fileURLToPath(new URL('test/support/node-in-own-network', import.meta.url));

// See test/support/less-gc.ts.
process.env.PATH = `${fileURLToPath(new URL('test/support/less-gc', import.meta.url))}:${process.env.PATH}`;

export default {
  // Tests wait for half of their time, so three keep two cores busy. With five, control planes in pods start too slowly.
  maxWorkers: 3,
  testSequencer: '<rootDir>/test/support/sequencer.js',
  testTimeout: 180_000,
  projects: [
    { ...common, displayName: 'unit', testMatch: ['<rootDir>/{apps,libs,setup}/**/*.spec.ts'] },
    { ...common, displayName: 'medium', testMatch: ['<rootDir>/test/medium/**/*.spec.ts'] },
    { ...common, displayName: 'e2e', testMatch: ['<rootDir>/test/e2e/**/*.spec.ts'] },
    ...(isRoot ? [{ ...common, displayName: 'node', testMatch: ['<rootDir>/test/node/**/*.spec.ts'] }] : []),
  ],
};
