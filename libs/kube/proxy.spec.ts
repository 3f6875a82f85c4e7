import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { createServer as createTlsServer } from 'node:tls';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { createAuthority, issueCertificate } from '#libs/pki/certificates';
import { closerOf, listen } from '#libs/runtime/listen';
import { serveApi, Upstream } from './proxy.ts';

const ANSWERS = {
  '/odd-status': 'HTTP/1.1 099 Odd\r\nContent-Length: 0\r\n\r\n',
  '/unasked-upgrade': 'HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\n',
};
const stops = [];
let port;

beforeAll(async () => {
  const authority = await createAuthority('ca');
  const identity = await issueCertificate(authority, { commonName: 'api', hosts: ['127.0.0.1'] });
  const api = createTlsServer(identity, (socket) =>
    socket
      .on('error', () => undefined)
      .on('data', (request) =>
        socket.write(ANSWERS[String(request).split(' ')[1]] ?? 'HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nfine'),
      ),
  );
  const server = `https://127.0.0.1:${await listen(api, '127.0.0.1', 0)}`;
  const upstream = new Upstream({ server, tls: { ca: authority.cert } });
  const proxy = createServer();
  serveApi(proxy, (request, response) => {
    if (request.url === '/throws') throw new Error('At once');
    if (request.url === '/answered') response.write('early');
    return upstream.forward(request, response, request.url, {});
  });
  stops.push(closerOf(proxy), () => upstream.close(), closerOf(api));
  port = await listen(proxy, '127.0.0.1', 0);
});
afterAll(() => Promise.all(stops.map((stop) => stop())));

const get = (path, headers = 'Connection: close') => `GET ${path} HTTP/1.1\r\nHost: x\r\n${headers}\r\n\r\n`;

async function send(bytes) {
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect');
  socket.write(bytes);
  return text(socket).catch(() => '');
}

test.each([
  ['a status that is none', get('/odd-status'), /^HTTP\/1.1 503/],
  ['an upgrade that nobody asked for', get('/unasked-upgrade'), /^HTTP\/1.1 503/],
  ['a handler that throws', get('/throws'), /^HTTP\/1.1 503/],
  ['a response that has begun already', get('/answered'), /^(?![^]*fine)/],
  ['an upgrade behind an unanswered request', get('/', 'A: b') + get('/', 'Connection: Upgrade\r\nUpgrade: x'), /^$/],
])('%s ends that request alone', async (_what, request, answer) => {
  expect(await send(request)).toMatch(answer);
  expect(await send(get('/'))).toMatch(/^HTTP\/1.1 200[^]*fine$/);
});
