const common = {
  extensionsToTreatAsEsm: ['.ts'],
  testEnvironmentOptions: { customExportConditions: ['source', 'node'] },
  modulePathIgnorePatterns: ['<rootDir>/dist/'],
  transform: {
    '\\.ts$': [
      '@swc/jest',
      {
        jsc: {
          target: 'es2024',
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

export default {
  testTimeout: 180_000,
  projects: [
    { ...common, displayName: 'unit', testMatch: ['<rootDir>/{apps,libs,setup}/**/*.spec.ts'] },
    { ...common, displayName: 'e2e', testMatch: ['<rootDir>/test/e2e/**/*.spec.ts'] },
    ...(isRoot ? [{ ...common, displayName: 'node', testMatch: ['<rootDir>/test/node/**/*.spec.ts'] }] : []),
  ],
};
