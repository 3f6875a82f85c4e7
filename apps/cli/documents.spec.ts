import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { parseFields, readDocuments } from './documents.ts';

const CLEAN = `# Ours
kind: Cluster
tenant: team
name: 007
version: 1.30
description: Zürich
---
kind: Tenant
name: team
`;
const dir = mkdtempSync(join(tmpdir(), 'vcm-test-'));
afterAll(() => rmSync(dir, { recursive: true }));

function read(content) {
  writeFileSync(join(dir, 'file.yaml'), content);
  return readDocuments([join(dir, 'file.yaml')]);
}

test.each([
  ['clean', CLEAN],
  ['with a BOM and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  ['with CR', CLEAN.replaceAll('\n', '\r')],
  ['with empty documents', `---\n---\n${CLEAN}---\n# The end`],
])('a file saved %s gives the same requests', async (_how, text) => {
  expect(await read(text)).toMatchObject([
    { path: '/tenants/team', body: {} },
    { path: '/tenants/team/clusters/007', body: { version: '1.30', description: 'Zürich' } },
  ]);
});

test.each([
  [/not UTF-8/, Buffer.from(CLEAN, 'latin1')],
  [/document 2: give a kind.* It has "tenant"/, CLEAN.replace('Tenant', 'tenant')],
  [/only the fields .*\/\/ Ours/, '{\n// Ours\n"kind": "Tenant", "name": "team"}'],
  [/one thing in each document/, '- kind: Tenant\n  name: team\n'],
  [/Tabs .* line 4/, 'kind: Tenant\nname: team\nbudget:\n\tcpu: 4\n'],
  [/no document/, ''],
])('a file is refused with %s', (message, content) => expect(read(content)).rejects.toThrow(message));

test('a snapshot may be named as lists show it', async () => {
  const [{ body }] = await read('{kind: Cluster, tenant: team, name: dev, fromSnapshot: team/abc}');
  expect(body).toEqual({ fromSnapshot: 'abc' });
});

test("a patch's version stays text", () => expect(parseFields('version: 1.30')).toEqual({ version: '1.30' }));
