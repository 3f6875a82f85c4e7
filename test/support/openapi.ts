import * as fc from 'fast-check';
import { anyText, fittingValues, misfit, spoiled } from './arbitrary-json.ts';

/** The operations of an OpenAPI document, each with its `path`, its `method`, and the `body` that it takes. */
export function operationsOf({ paths, components }) {
  const resolve = (_key, node) => (node?.$ref ? components.schemas[node.$ref.split('/').at(-1)] : node);
  return Object.entries(JSON.parse(JSON.stringify(paths, resolve))).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      path,
      method: method.toUpperCase(),
      body: operation.requestBody?.content['application/json'],
    })),
  );
}

/** Requests `{ params, query, body, headers }` for an operation. In about a third, something does not fit. */
export function requestsFor(operation, params, words) {
  const queries = operation.parameters.filter((each) => each.in === 'query');
  const properties = Object.fromEntries(queries.map(({ name, schema }) => [name, schema]));
  const parts = {
    params: fc.constant(params),
    query: fittingValues({ type: 'object', properties }, words),
    body: operation.body ? fittingValues(operation.body.schema, words) : fc.constant(undefined),
    headers: fc.constant({}),
  };
  // A URL would drop an empty or a dotted segment, and so name another route.
  const segment = fc.oneof(anyText, fc.stringMatching(/^[-a-z0-9.]{1,70}$/)).filter((text) => !/^\.{0,2}$/.test(text));
  const names = Object.keys(params);
  const faults = {
    params:
      names.length > 0 &&
      fc.tuple(fc.constantFrom(...names), segment).map(([name, text]) => ({ ...params, [name]: text })),
    query: spoiled(parts.query),
    body: operation.method !== 'GET' && spoiled(parts.body),
    headers: fc.constantFrom({ 'if-match': '"old"' }, { 'if-none-match': '*' }, { 'content-type': 'image/png' }),
  };
  const faulty = Object.entries(faults)
    .filter(([, values]) => values)
    .map(([part, values]) => ({ weight: part === 'body' ? 3 : 1, arbitrary: fc.record({ ...parts, [part]: values }) }));
  return fc.oneof({ weight: 10, arbitrary: fc.record(parts) }, ...faulty);
}

export function urlOf({ path }, { params, query }) {
  const fields = Object.entries(typeof query === 'object' ? (query ?? {}) : {})
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]);
  const filled = path.replaceAll(/\{(\w+)\}/g, (_all, name) => encodeURIComponent(params[name].toWellFormed()));
  return `${filled}?${new URLSearchParams(fields).toString()}`;
}

/** How a reply `{ status, type, text }` departs from the document, or undefined. */
export function departureOf({ responses }, { status, type, text }) {
  if (!responses[status]) return 'its status is not listed';
  const { content } = responses[status];
  if (!content) return text === '' ? undefined : 'it has a body';
  if (!content[type]) return `${type} is not listed`;
  return misfit(content[type].schema, type.endsWith('json') ? JSON.parse(text) : text);
}
