import {
  existsSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { addContext, removeContexts } from './contexts.ts';

const MINE = `# Mine, from Zürich
apiVersion: v1
kind: Config
clusters:
- name: work # the real one
  cluster:
    server: https://work.test
    insecure-skip-tls-verify: yes
users:
- name: "007"
  user:
    token: 0123e4
contexts:
- name: work
  context: {cluster: work, user: "007"}
current-context: work
preferences:
`;
const DEV = { tenant: 'team', name: 'dev' };
let dir, file;

beforeEach(() => {
  dir = mkdtempSync(join(tmpdir(), 'vcm-test-'));
  process.env.KUBECONFIG = file = join(dir, 'config');
});
afterEach(() => rmSync(dir, { recursive: true }));

const connect = ({ name = 'dev', server = 'https://vcm.test', makeCurrent = false } = {}) =>
  addContext(undefined, { name, connection: { server, cluster: DEV }, cluster: { server }, makeCurrent });
const disconnect = (only = {}) => removeContexts(undefined, DEV, only);
const read = (path = file) => readFileSync(path, 'utf8');
const parsed = (path = file) => parseAllDocuments(read(path), { version: '1.1' })[0].toJS();
const contexts = (path = file) => parsed(path).contexts.map(({ name }) => name);

test.each([
  ['clean', MINE],
  ['with CRLF', MINE.replaceAll('\n', '\r\n')],
  ['with indented lists', MINE.replace(/^[- ]/gm, '  $&')],
  ['with a second document', `---\n${MINE}---\nnotes: mine\n`],
  [
    'as JSON',
    `${JSON.stringify({ kind: 'Config', clusters: [], users: [], contexts: [{ name: 'work' }] }, null, 2)}\n`,
  ],
])('a kubeconfig saved %s is as it was after connect and disconnect', async (_how, text) => {
  writeFileSync(file, text);
  await connect();
  expect(contexts()).toEqual(['work', 'dev']);
  await disconnect();
  expect(read()).toBe(text);
});

test.each(['', '# Nothing yet\n', '---\n', '\uFEFFkind: Config\nclusters: null\nusers: []\ncontexts:\n'])(
  'a context is added to %j, with a name that stays text',
  async (text) => {
    writeFileSync(file, text);
    await connect({ name: 'no', makeCurrent: true });
    expect(parsed()).toMatchObject({
      kind: 'Config',
      'current-context': 'no',
      contexts: [{ context: { user: 'no' } }],
    });
    expect(read().includes('# Nothing yet')).toBe(text.includes('#'));
    await disconnect();
    expect(parsed()).toMatchObject({ 'current-context': '', contexts: [], users: [], clusters: [] });
  },
);

test.each([
  [Buffer.from(MINE, 'latin1'), /not UTF-8/],
  [Buffer.from(`\uFEFF${MINE}`, 'utf16le'), /not UTF-8/],
  [Buffer.from('kind: Deployment\n'), /no kubeconfig/],
  [Buffer.from(MINE.replaceAll('  ', '\t')), /line 6: Tabs/],
  [Buffer.from('users: 3\n'), /users are not a list/],
  [Buffer.from(MINE.replace('0123e4', '0123e4: x')), /^(?!.*0123e4).*line 12/s],
])('a file that cannot be read is left as it is (%#)', async (bytes, message) => {
  writeFileSync(file, bytes);
  await expect(connect()).rejects.toThrow(message);
  expect([readFileSync(file), readdirSync(dir)]).toEqual([bytes, ['config']]);
});

test('a link stays a link, also one to no file yet, and a mode stays', async () => {
  symlinkSync('target', file);
  await connect();
  expect([lstatSync(file).isSymbolicLink(), statSync(file).mode & 0o777]).toEqual([true, 0o600]);
  rmSync(join(dir, 'target'));
  writeFileSync(join(dir, 'target'), MINE, { mode: 0o640 });
  await connect();
  expect([lstatSync(file).isSymbolicLink(), statSync(file).mode & 0o777]).toEqual([true, 0o640]);
  expect(contexts(join(dir, 'target'))).toEqual(['work', 'dev']);
});

test('of a list, the first file that exists gets a new context, and a context stays in its file', async () => {
  const [missing, front] = [join(dir, 'missing'), join(dir, 'front')];
  process.env.KUBECONFIG = `${missing}::${front}:${file}`;
  writeFileSync(file, MINE);
  await connect();
  writeFileSync(front, 'kind: Config\n');
  await connect({ makeCurrent: true });
  expect(parsed(front)).toEqual({ kind: 'Config', 'current-context': 'dev' });
  expect([contexts(), existsSync(missing)]).toEqual([['work', 'dev'], false]);
  await disconnect();
  expect([read(), parsed(front)['current-context']]).toEqual([MINE, '']);
});

test("a name that is the user's, or another server's, is not taken over", async () => {
  writeFileSync(file, MINE);
  await expect(connect({ name: 'work' })).rejects.toThrow(/--context/);
  await connect();
  await expect(connect({ server: 'https://other.test' })).rejects.toThrow(/--context/);
  await connect({ server: 'https://other.test', name: 'other' });
  await expect(disconnect()).rejects.toThrow(/--server/);
  await disconnect({ server: 'https://other.test' });
  expect(contexts()).toEqual(['work', 'dev']);
});

test('contexts that are added at once are all kept', async () => {
  await Promise.all(['a', 'b', 'c'].map((name) => connect({ name })));
  expect(new Set(contexts())).toEqual(new Set(['a', 'b', 'c']));
});
