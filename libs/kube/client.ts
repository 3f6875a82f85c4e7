import { createSecureContext } from 'node:tls';
import { Pool, type Dispatcher } from 'undici';
import { retry, type FailedAttempt } from '#libs/runtime/retry';
import type { Connection, ConnectionSource } from './connection.ts';
import { hasStatus, KubeError, tolerate } from './kube-error.ts';
import type { KubeObject, ObjectRef } from './objects.ts';
import { pathOf, type Resource } from './resources.ts';

export type Query = Record<string, string | number | boolean | undefined>;

export interface RequestOptions {
  query?: Query;
  body?: unknown;
  contentType?: string;
  signal?: AbortSignal;
  /** The longest silence to put up with, before the headers or within the body. */
  timeoutMs?: number;
  /** In place of `timeoutMs` within the body. 0 for no limit. */
  bodyTimeoutMs?: number;
}

export interface ListOptions {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  signal?: AbortSignal;
}

export interface Page<T> {
  items: T[];
  metadata: { resourceVersion: string; continue?: string };
}

export interface DeleteOptions {
  gracePeriodSeconds?: number;
  propagationPolicy?: 'Background' | 'Foreground' | 'Orphan';
  /** Deletes nothing if the object has changed since this `resourceVersion`. */
  ifVersion?: string;
}

type ReplyBody = Dispatcher.ResponseData['body'];

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  json: 'application/json-patch+json',
};
const PAGE_SIZE = 500;
const THROTTLED_RETRIES = 3;
const LONGEST_RETRY_AFTER_MS = 5000;
const APPLY_TYPE = 'application/apply-patch+yaml';
export const FIELD_MANAGER = 'vcm';

// The server reads an applied body as YAML, which refuses or folds some characters that JSON leaves bare.
const BARE_IN_JSON_ONLY = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

function encode(body: unknown, contentType: string): string {
  const json = JSON.stringify(body);
  if (contentType !== APPLY_TYPE) return json;
  return json.replace(BARE_IN_JSON_ONLY, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function queryString(query: Query = {}): string {
  const given = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value !== undefined) given.set(name, String(value));
  return given.size === 0 ? '' : `?${given.toString()}`;
}

function delayWhenThrottled({ error, failures }: FailedAttempt): number | false {
  if (!hasStatus(error, 429) || failures > THROTTLED_RETRIES) return false;
  const { retryAfterMs = Infinity } = error;
  return retryAfterMs <= LONGEST_RETRY_AFTER_MS && retryAfterMs;
}

/** A Kubernetes client that keeps its connections and passes objects as plain JSON, so no field is dropped. */
export class KubeClient implements AsyncDisposable {
  readonly connection: ConnectionSource;
  private current: { tls: Connection['tls']; pool: Pool; prefix: string } | undefined;
  private closed = false;

  /** `requireRightToWrite` is called just before each write, and may refuse it. */
  constructor(
    connection: Connection | ConnectionSource,
    private readonly requireRightToWrite?: () => void,
  ) {
    this.connection = typeof connection === 'function' ? connection : () => connection;
  }

  /** Resolves to the body of a successful reply, which the caller must consume. Otherwise throws a KubeError. */
  open(method: string, path: string, options: RequestOptions = {}): Promise<ReplyBody> {
    return retry(() => this.send(method, path, options), { delayMs: delayWhenThrottled, signal: options.signal });
  }

  async json<T>(method: string, path: string, options?: RequestOptions): Promise<T> {
    return (await (await this.open(method, path, options)).json()) as T;
  }

  async text(path: string, options?: RequestOptions): Promise<string> {
    return (await this.open('GET', path, options)).text();
  }

  /** Resolves to undefined if there is no such object. */
  get<T extends KubeObject>(resource: Resource<T>, ref: ObjectRef): Promise<T | undefined> {
    return this.json<T>('GET', pathOf(resource, ref)).catch(tolerate(404));
  }

  async *pages<T extends KubeObject>(resource: Resource<T>, options: ListOptions = {}): AsyncGenerator<Page<T>> {
    const { namespace, signal, ...selectors } = options;
    let next: string | undefined;
    do {
      const query = { ...selectors, limit: PAGE_SIZE, continue: next };
      const page = await this.json<Page<T>>('GET', pathOf(resource, { namespace }), { query, signal });
      yield page;
      next = page.metadata.continue;
    } while (next);
  }

  async list<T extends KubeObject>(resource: Resource<T>, options?: ListOptions): Promise<T[]> {
    return (await Array.fromAsync(this.pages(resource, options))).flatMap(({ items }) => items);
  }

  create<T extends KubeObject>(resource: Resource<T>, object: T, query?: Query): Promise<T> {
    const path = pathOf(resource, { namespace: object.metadata.namespace });
    return this.json('POST', path, { body: typed(resource, object), query });
  }

  /** Fails with 409 if the object holds a `resourceVersion` or `uid` that is no longer the stored one. */
  replace<T extends KubeObject>(resource: Resource<T>, object: T, subresource?: string): Promise<T> {
    return this.json('PUT', subpath(resource, object.metadata, subresource), { body: typed(resource, object) });
  }

  patch<T extends KubeObject>(
    resource: Resource<T>,
    ref: ObjectRef,
    patch: object,
    { type = 'merge', subresource }: { type?: keyof typeof PATCH_TYPES; subresource?: string } = {},
  ): Promise<T> {
    return this.json('PATCH', subpath(resource, ref, subresource), { body: patch, contentType: PATCH_TYPES[type] });
  }

  /** Server-side apply: creates the object, or makes the given fields ours. */
  apply<T extends KubeObject>(resource: Resource<T>, object: T): Promise<T> {
    return this.json('PATCH', pathOf(resource, object.metadata), {
      body: typed(resource, object),
      contentType: APPLY_TYPE,
      query: { fieldManager: FIELD_MANAGER, force: true },
    });
  }

  /** Given a `uid`, deletes that object only, never a later one of the same name. One that is gone is no error. */
  async delete(resource: Resource, ref: ObjectRef & { uid?: string }, options: DeleteOptions = {}): Promise<void> {
    const { ifVersion: resourceVersion, ...rest } = options;
    const body = { ...rest, preconditions: { uid: ref.uid, resourceVersion } };
    await this.json('DELETE', pathOf(resource, ref), { body }).catch(tolerate(404, 409));
  }

  /** Fails the requests under way, and any later one. */
  async close(): Promise<void> {
    this.closed = true;
    await this.current?.pool.destroy();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private async send(method: string, path: string, options: RequestOptions): Promise<ReplyBody> {
    const { query, body, contentType = 'application/json', signal, timeoutMs = 35_000 } = options;
    const connection = await this.connection();
    const { pool, prefix } = this.poolFor(connection);
    if (method !== 'GET') this.requireRightToWrite?.();
    const reply = await pool.request({
      method,
      path: prefix + path + queryString(query),
      headers: { 'content-type': contentType, 'user-agent': FIELD_MANAGER, authorization: connection.authorization },
      body: body === undefined ? undefined : encode(body, contentType),
      signal,
      headersTimeout: timeoutMs,
      bodyTimeout: options.bodyTimeoutMs ?? timeoutMs,
    });
    if (reply.statusCode < 300) return reply.body;
    const error = KubeError.fromReply(reply.statusCode, await reply.body.text());
    if (reply.headers['retry-after']) error.retryAfterMs = 1000 * Number(reply.headers['retry-after']);
    throw error;
  }

  private poolFor({ server, tls }: Connection): { pool: Pool; prefix: string } {
    if (this.closed) throw new Error('The Kubernetes client is closed');
    if (this.current?.tls === tls) return this.current;
    void this.current?.pool.close();
    const { origin, pathname } = new URL(server);
    const { servername, rejectUnauthorized } = tls;
    const connect = { secureContext: createSecureContext(tls), servername, rejectUnauthorized };
    const pool = new Pool(origin, { connect, allowH2: false, keepAliveTimeout: 30_000 });
    this.current = { tls, pool, prefix: pathname.replace(/\/$/, '') };
    return this.current;
  }
}

const typed = ({ apiVersion, kind }: Resource, object: KubeObject): KubeObject => ({ ...object, apiVersion, kind });

const subpath = (resource: Resource, ref: ObjectRef, subresource?: string): string =>
  pathOf(resource, ref) + (subresource ? `/${subresource}` : '');
