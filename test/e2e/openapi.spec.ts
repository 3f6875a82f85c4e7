import { createServer } from 'node:net';
import { dirname } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { createClient } from '#libs/client/index';
import { listen } from '#libs/runtime/listen';
import { DEFAULT_RELEASE, kubernetesServer, programPath } from '#setup/programs';
import { misfit } from '../support/arbitrary-json.ts';
import { Instance } from '../support/instance.ts';
import { departureOf, operationsOf, requestsFor, urlOf } from '../support/openapi.ts';

const SEED = Number(process.env.SEED ?? 9);
const RUNS = Number(process.env.RUNS ?? 20);
const TEAM = '/v1/tenants/team';
const PROGRAMS = dirname(programPath(kubernetesServer(DEFAULT_RELEASE), 'kube-apiserver'));

const vcm = new Instance({ hasNode: false });
const chartHost = createServer((socket) => socket.destroy());
let operations, chartUrl, viewKey;

beforeAll(async () => {
  chartUrl = `https://127.0.0.1:${await listen(chartHost, '127.0.0.1', 0)}/chart.tgz`;
  await vcm.start();
  await vcm.call('PATCH', '/v1/versions/1.34', { poolSize: 0 });
  await vcm.createTenant('team', { budget: { clusters: 4 } });
  viewKey = await vcm.createKey('team', 'view');
  operations = operationsOf(await vcm.call('GET', '/openapi.json'));
});

afterAll(async () => {
  chartHost.close();
  await vcm.dispose();
});

describe('every operation', () => {
  const idsOf = (isFaulty) => operations.filter(isFaulty).map(({ operationId }) => operationId);

  test('has an id of its own and a summary', () => {
    expect(operations.length).toBeGreaterThan(70);
    expect(new Set(idsOf(({ operationId, summary }) => operationId && summary)).size).toBe(operations.length);
  });

  test('has examples of its request and its replies, which fit their schemas', () => {
    const faults = operations.flatMap(({ operationId, requestBody, responses }) =>
      [requestBody, ...Object.values(responses)]
        .flatMap((body) => Object.values(body?.content ?? {}))
        .map(({ schema, example }) => (example === undefined ? 'no example' : misfit(schema, example)))
        .flatMap((fault) => (fault ? { operationId, fault } : [])),
    );
    expect(faults).toEqual([]);
    expect(idsOf(({ responses }) => !(responses[200] ?? responses[201])?.content && !responses[204])).toEqual([]);
  });

  test('lists its errors by status, unless it cannot fail', () => {
    expect(idsOf(({ responses }) => responses.default)).toEqual([]);
    const neverFail = idsOf(({ responses }) => Object.keys(responses).every((status) => status < '400'));
    expect(neverFail).toEqual(['getSignIn', 'getHealth']);
  });
});

describe('the typed client', () => {
  test('fills in paths and queries, and gives data or a problem', async () => {
    const client = createClient({ url: `${vcm.url}/`, token: vcm.adminKey });
    const params = { path: { tenant: 'typed' } };
    const made = await client.PUT('/v1/tenants/{tenant}', { params, body: { budget: { memory: '1Ki' } } });
    expect([made.response.status, made.data.budget.memory]).toEqual([201, 1024]);
    const page = await client.GET('/v1/tenants', { params: { query: { after: 'team' } } });
    expect(page.data.items).toEqual([made.data]);
    const header = { 'If-Match': '"old"' };
    const { error } = await client.DELETE('/v1/tenants/{tenant}', { params: { ...params, header } });
    expect(error).toMatchObject({ status: 412, detail: expect.stringContaining('has changed') });
    expect((await client.GET('/metrics', { parseAs: 'text' })).data).toContain('vcm_pool_ready');
  });

  test('asks a function for the token of each request, and needs none to sign in', async () => {
    const tokens = [viewKey, vcm.adminKey, undefined];
    const client = createClient({ url: vcm.url, token: async () => tokens.shift() });
    expect((await client.GET('/v1/me')).data).toMatchObject({
      platform: false,
      tenants: [{ name: 'team', role: 'view' }],
    });
    expect((await client.GET('/v1/me')).data).toMatchObject({ platform: true, tenants: [] });
    expect((await client.GET('/v1/me')).error.status).toBe(401);
    expect((await client.GET('/v1/sign-in')).data).toEqual({ oidc: null });
  });
});

describe('what Postgres cannot hold is refused by its field', () => {
  const MANIFEST = 'apiVersion: v1\nkind: Namespace\nmetadata: { name: a }\n# ';
  const withValues = (values) => ({ addOns: [{ name: 'a', version: '1', values }] });
  const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) });

  test.each([
    ['since', 'GET', '/v1/audit?since=0000-01-01T00:00:00Z', undefined],
    ['to', 'GET', '/v1/metering?to=9999-12-31T23:59:59-23:59', undefined],
    ['manifests', 'PUT', '/v1/add-ons/a/1', { manifests: `${MANIFEST}\0` }],
    ['manifests', 'PUT', '/v1/add-ons/a/1', { manifests: `${MANIFEST}\ud800` }],
    ['addOns.0.values', 'PUT', '/v1/templates/a', withValues({ a: ['\0'] })],
    ['addOns.0.values', 'PUT', '/v1/templates/a', withValues({ '\ud800': 1 })],
    ['addOns.0.values', 'PUT', '/v1/templates/a', withValues(nested(1000))],
  ])('%s in %s %s', async (field, method, path, body) => {
    expect((await vcm.request(method, path, body)).body).toMatchObject({ status: 400, errors: [{ field }] });
  });
});

describe('generated requests', () => {
  const OF_CHANGED = ['sleepCluster', 'wakeCluster', 'rotateCluster', 'putCluster', 'updateCluster'];
  // Each may leave things unfit for those before it. An operation that is not named goes by its method.
  const TURNS = [
    'GET',
    'POST',
    'PUT',
    'PATCH',
    'DELETE',
    ...OF_CHANGED,
    'restoreCluster',
    'deleteCluster',
    'createCluster',
  ];
  const turnOf = ({ method, operationId }) => Math.max(TURNS.indexOf(method), TURNS.indexOf(operationId));
  /** By the segment before it, what a path's parameter names. */
  let targets, words;

  beforeAll(async () => {
    const [dev] = await Promise.all(['dev', 'changed'].map((name) => vcm.createCluster('team', name)));
    const idOf = async (path, body) => (await vcm.call('POST', path, body)).id;
    const example = (id) => operations.find(({ operationId }) => operationId === id).body.example;
    await vcm.call('PUT', '/v1/add-ons/tools/1', example('putAddOn'));
    await vcm.call('PUT', '/v1/add-ons/spare/1', example('putAddOn'));
    await vcm.call('PUT', '/v1/templates/spare', {});
    await vcm.call('PUT', '/v1/templates/small', example('putTemplate'));
    await vcm.call('PUT', '/v1/prices', example('putPrices'));
    await vcm.call('PUT', '/v1/tenants/spare');
    await vcm.call('PUT', '/v1/versions/1.35', { release: '1.35.0', source: PROGRAMS });
    await vcm.call('POST', `${dev.path}/capsules`, { ...example('createCapsule'), name: 'job' });
    const [kept, spare] = [await vcm.snapshot(dev), await vcm.snapshot(dev)];
    targets = {
      tenants: 'team',
      clusters: 'dev',
      capsules: 'job',
      templates: 'spare',
      versions: '1.35',
      'add-ons': 'spare',
      '{name}': '1',
      snapshots: spare,
      kubeconfigs: dev.location.split('/').at(-1),
      members: await idOf(`${TEAM}/members`, { subject: 'spare', role: 'view' }),
      administrators: await idOf('/v1/administrators', { subject: 'spare' }),
      keys: await idOf(`${TEAM}/keys`, { name: 'spare' }),
      platformKeys: await idOf('/v1/keys', { name: 'spare' }),
    };
    const cron = ['0 3 * * *'];
    words = {
      name: ['tools'],
      version: ['1', '1.34'],
      release: ['1.35.1'],
      template: ['small'],
      snapshot: [kept],
      fromSnapshot: [kept],
      cluster: ['dev'],
      sleep: cron,
      wake: cron,
      schedule: cron,
      timeZone: ['Asia/Tokyo'],
      follow: ['true'],
      manifests: [example('putAddOn').manifests],
    };
  });

  function paramsOf({ path, method, operationId }) {
    const named = { ...targets };
    if (path === '/v1/tenants/{tenant}' && method !== 'GET') named.tenants = 'spare';
    if (OF_CHANGED.includes(operationId)) named.clusters = 'changed';
    // The other may have been made the default.
    if (operationId === 'deleteVersion') named.versions = '1.32';
    if (path.startsWith('/v1/keys')) named.keys = targets.platformKeys;
    return Object.fromEntries(
      [...path.matchAll(/([^/]+)\/(?=\{(\w+)\})/g)].map(([, kind, name]) => [name, named[kind]]),
    );
  }

  /** Keeps the server from waiting, from filling a pool, and from fetching a chart or a release from elsewhere. */
  function confined({ operationId }, request) {
    const { query, body } = JSON.parse(JSON.stringify(request));
    if (Number(query?.wait) > 0 && Number(query.wait) <= 600) query.wait = 0.01;
    if (body?.poolSize > 0 && body.poolSize <= 50) body.poolSize = 0;
    if (typeof body?.chart?.url === 'string') body.chart.url = chartUrl;
    if (operationId === 'putVersion' && body?.release) body.source = PROGRAMS;
    return { ...request, query, body };
  }

  async function send(operation, request, key) {
    const { method } = operation;
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${key}`, ...request.headers };
    const reply = await fetch(vcm.url + urlOf(operation, request), {
      method,
      headers,
      body: JSON.stringify(request.body),
    });
    const type = reply.headers.get('content-type')?.split(';')[0];
    if (type !== 'text/event-stream') return { status: reply.status, type, text: await reply.text() };
    const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
    const { value: text } = await reader.read();
    await reader.cancel();
    return { status: reply.status, type, text };
  }

  /** Resolves to whether the request succeeded. */
  async function check(operation, generated, key) {
    const request = confined(operation, generated);
    const reply = await send(operation, request, key);
    const { body: { schema } = {}, requestBody } = operation;
    const isInvalid = request.body === undefined ? requestBody?.required : schema && misfit(schema, request.body);
    const fault =
      (reply.status === 500 && 'it failed') ||
      (isInvalid && reply.status < 400 && 'it took a body that its schema forbids') ||
      departureOf(operation, reply);
    if (!fault) return reply.status < 300;
    const sent = `${urlOf(operation, request)} ${JSON.stringify(request.body)}`.slice(0, 600);
    throw new Error(`${operation.operationId}: ${fault}: ${sent} gave ${reply.status} ${reply.text.slice(0, 300)}`);
  }

  test('never get a 500, and every reply is as the document says', async () => {
    const keys = fc.constantFrom(...Array(10).fill(vcm.adminKey), viewKey, 'unknown');
    const [faults, refusedExamples] = [[], []];
    for (const operation of operations.toSorted((one, other) => turnOf(one) - turnOf(other))) {
      const { operationId, body } = operation;
      const params = paramsOf(operation);
      const example = operationId === 'restoreCluster' ? { snapshot: words.snapshot[0] } : body?.example;
      if (!(await check(operation, { params, body: example }, vcm.adminKey))) refusedExamples.push(operationId);
      const property = fc.property(requestsFor(operation, params, words), keys, async (request, key) => {
        await check(operation, request, key);
      });
      const search = {
        seed: SEED * 1000 + operations.indexOf(operation),
        numRuns: body ? RUNS * 3 : RUNS,
        endOnFailure: true,
      };
      await fc.assert(property, search).catch((error) => faults.push((error.cause ?? error).message));
    }
    expect(faults).toEqual([]);
    // Both need a container that runs, and there is no node.
    expect(refusedExamples).toEqual(['getCapsuleLogs', 'execInCapsule']);
  });
});
