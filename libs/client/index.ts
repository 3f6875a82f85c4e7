import createFetchClient, { type Client as FetchClient, type ClientOptions } from 'openapi-fetch';
import type { paths } from './schema.ts';

export type { components, operations, paths } from './schema.ts';

// Any other reply is read with `parseAs`, which gives it its type.
type Json = 'application/json' | 'application/problem+json';

export type Client = FetchClient<paths, Json>;

export interface Options extends Omit<ClientOptions, 'baseUrl'> {
  /** The manager's address. */
  url: string;
  /** An API key or an ID token. A function is asked before each request. */
  token?: string | (() => string | undefined | Promise<string | undefined>);
}

/** A client of the REST API, typed by its OpenAPI document. It runs in Node and in a browser. */
export function createClient({ url, token, ...options }: Options): Client {
  const client = createFetchClient<paths, Json>({ ...options, baseUrl: url });
  client.use({
    async onRequest({ request }) {
      const current = typeof token === 'function' ? await token() : token;
      if (current) request.headers.set('authorization', `Bearer ${current}`);
    },
  });
  return client;
}
