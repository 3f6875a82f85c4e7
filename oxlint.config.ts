import { readdirSync } from 'node:fs';
import { defineConfig, type OxlintOverride } from 'oxlint';

/** A lib may import those of earlier layers, and no others. */
const LAYERS = [
  ['contract'],
  ['domain', 'client'],
  ['runtime', 'pki'],
  ['kube'],
  ['translate', 'leases', 'db'],
  ['control-plane', 'isolation'],
  ['add-ons', 'embedded', 'recovery', 'snapshot', 'tenant'],
];
const LIBS = LAYERS.flat();
const APPS = readdirSync(`${import.meta.dirname}/apps`);

const unlisted = readdirSync(`${import.meta.dirname}/libs`).filter((lib) => !LIBS.includes(lib));
if (unlisted.length > 0) throw new Error(`Give ${unlisted.join(' and ')} a place in LAYERS`);

type Ban = { regex: string; message: string };

const anyOf = (names: string[]): string => `(${names.join('|')})`;

const NO_POSTGRES: Ban = {
  regex: '^(@prisma/|prisma$|pg$|#libs/db/generated/)',
  message: 'Only libs/db talks to Postgres. Add a method to a repository.',
};
const NO_APPS: Ban = { regex: '^#apps/', message: 'Only apps/server imports apps.' };
const NO_IO: Ban = {
  regex: '^(node:(fs|child_process|http|https|dns|tls|timers)|#setup/|#libs/(runtime|pki)/|#libs/kube/([^o]|o[^b]))',
  message: 'This lib is pure: it does no I/O.',
};

/** A relative path to another folder of apps or libs would get past the other bans. */
const noRelativePathTo = (siblings: string[]): Ban => ({
  regex: `^(\\.\\./)+${anyOf(['apps', 'libs', ...siblings])}/`,
  message: 'Import another app or lib by #apps/ or #libs/.',
});

const restrict = (files: string[], patterns: Ban[]): OxlintOverride => ({
  files,
  rules: { 'no-restricted-imports': ['error', { patterns }] },
});

function bansOfLib(lib: string): Ban[] {
  const notBelow = LAYERS.slice(LAYERS.findIndex((layer) => layer.includes(lib))).flat();
  return [
    NO_APPS,
    noRelativePathTo(LIBS),
    { regex: `^#libs/${anyOf(notBelow)}/`, message: 'That lib is not in an earlier layer. See oxlint.config.ts.' },
    ...(lib === 'db' ? [] : [NO_POSTGRES]),
    ...(['contract', 'domain', 'translate'].includes(lib) ? [NO_IO] : []),
  ];
}

export default defineConfig({
  plugins: ['typescript', 'unicorn', 'oxc', 'import', 'promise', 'jest'],
  categories: { correctness: 'error' },
  ignorePatterns: ['dist', 'libs/db/generated'],
  rules: {
    eqeqeq: 'error',
    'typescript/return-await': ['error', 'error-handling-correctness-only'],
    'prefer-const': 'error',
    'import/no-cycle': ['error', { ignoreTypes: false }],
    'typescript/no-explicit-any': 'error',
    'typescript/no-non-null-assertion': 'error',
    'typescript/no-floating-promises': 'error',
    'typescript/no-misused-promises': 'error',
    'typescript/explicit-function-return-type': ['error', { allowExpressions: true }],
    'jest/expect-expect': [
      'error',
      { assertFunctionNames: ['expect', 'expect*', 'fc.assert', '**.expect', '*.during'] },
    ],
  },
  overrides: [
    ...LIBS.map((lib) => restrict([`libs/${lib}/**`], bansOfLib(lib))),
    // It starts a Postgres, and asks whether that answers.
    restrict(
      ['libs/embedded/postgres.ts'],
      bansOfLib('embedded').filter((ban) => ban !== NO_POSTGRES),
    ),
    restrict(['apps/**'], [NO_APPS, NO_POSTGRES, noRelativePathTo(APPS)]),
    // It has a folder of its own named api.
    restrict(['apps/console/**'], [NO_APPS, NO_POSTGRES, noRelativePathTo(APPS.filter((app) => app !== 'api'))]),
    restrict(['apps/server/**'], [NO_POSTGRES, noRelativePathTo(APPS)]),
    {
      files: ['test/support/**', 'test/medium/lifecycle-model.ts', 'test/node/one-cluster/last-crash.ts'],
      rules: { 'jest/no-standalone-expect': 'off' },
    },
    { files: ['setup/**', 'test/**'], rules: { 'typescript/parameter-properties': 'error' } },
    {
      files: ['test/**', '**/*.spec.ts', '**/*.js'],
      rules: {
        'no-restricted-imports': 'off',
        'typescript/explicit-function-return-type': 'off',
        'typescript/no-non-null-assertion': 'off',
      },
    },
  ],
});
