import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { listen } from '#libs/runtime/listen';
import { fetchProgram } from './micromamba.ts';

const PROGRAM = '#!/bin/sh\necho fetched\n';
const sha256 = hash('sha256', PROGRAM);
const dir = mkdtempSync(join(tmpdir(), 'vcm-test-'));
const target = join(dir, 'micromamba');
let origin;

// A GitHub release answers with a redirect.
const server = createServer(({ url }, response) => {
  if (url === '/release') response.writeHead(302, { location: '/program' }).end();
  else if (url === '/program') response.end(PROGRAM);
  else if (url === '/tampered') response.end(`${PROGRAM}echo more\n`);
  else response.writeHead(404).end();
});

beforeAll(async () => {
  origin = `http://127.0.0.1:${await listen(server, '127.0.0.1', 0)}`;
});

afterAll(() => {
  server.close();
  rmSync(dir, { recursive: true });
});

test.each([
  ['/tampered', /does not match its checksum/],
  ['/missing', /HTTP 404. Install micromamba/],
])('a download from %s installs nothing', async (path, message) => {
  await expect(fetchProgram({ url: origin + path, sha256 }, target)).rejects.toThrow(message);
  expect(readdirSync(dir)).toEqual([]);
});

test('a download with the right checksum can be run', async () => {
  await fetchProgram({ url: `${origin}/release`, sha256 }, target);
  expect(execFileSync(target, { encoding: 'utf8' })).toBe('fetched\n');
});
