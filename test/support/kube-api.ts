import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { parse } from 'yaml';
import { KubeClient } from '#libs/kube/client';
import { KubeError, tolerate } from '#libs/kube/kube-error';
import { pathOf } from '#libs/kube/resources';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
// The gateway holds a call while its cluster wakes, and a webhook may take 30 seconds.
const PATIENT = { timeoutMs: 150_000 };
const FLAGS = {
  namespace: { type: 'string', short: 'n' },
  'all-namespaces': { type: 'boolean', short: 'A' },
  selector: { type: 'string', short: 'l' },
  'field-selector': { type: 'string' },
  subresource: { type: 'string' },
};

const contexts = new Map();

export function connectionOf(cluster, user) {
  const pem = (data) => data && atob(data);
  const tls = {
    ca: pem(cluster['certificate-authority-data']),
    cert: pem(user['client-certificate-data']),
    key: pem(user['client-key-data']),
  };
  return { server: cluster.server, tls, authorization: user.token && `Bearer ${user.token}` };
}

/** The current context of a kubeconfig, as the file is now. */
export function contextOf(file) {
  const text = readFileSync(file, 'utf8');
  return contexts.getOrInsertComputed(text, () => {
    const config = parse(text);
    const named = (list, name) => config[list].find((each) => each.name === name);
    const { context } = named('contexts', config['current-context']);
    const [{ cluster }, { user }] = [named('clusters', context.cluster), named('users', context.user)];
    const connection = connectionOf(cluster, user);
    const isSelfContained = Boolean(connection.tls.ca && (connection.tls.key ?? user.token));
    return { connection, isSelfContained, namespace: context.namespace ?? 'default' };
  });
}

/** Undefined for arguments that only kubectl understands. Otherwise they are `KIND[,KIND] [NAME...]` and `FLAGS`. */
export function parseTarget(args) {
  const { values, positionals } = parseArgs({ args, options: FLAGS, strict: false });
  if (Object.keys(values).some((flag) => !(flag in FLAGS)) || /[/.]|^all$/.test(positionals[0])) return undefined;
  return { kinds: positionals[0].split(','), names: positionals.slice(1), flags: values };
}

/** Makes the calls of one kubectl command, on a new connection as kubectl would, for a small part of its CPU time. */
export class KubeApi {
  /** `known` holds the resources that earlier commands have discovered. */
  constructor({ connection, namespace }, known) {
    this.client = new KubeClient(connection);
    this.namespace = namespace;
    this.known = known;
  }

  close() {
    return this.client.close();
  }

  call(method, path, options = {}) {
    return this.client.json(method, path, { ...PATIENT, ...options });
  }

  async discover(apiVersion) {
    const { resources } = await this.call('GET', `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`);
    for (const { name: plural, singularName, shortNames = [], kind, namespaced } of resources) {
      if (plural.includes('/')) continue;
      for (const name of [plural, singularName, ...shortNames, `${apiVersion} ${kind}`])
        this.known.getOrInsert(name, { apiVersion, kind, plural, namespaced });
    }
  }

  /** Of groups that use one name, the first that the server lists has it. */
  async resourceNamed(name) {
    if (!this.known.has('pods')) await this.discover('v1');
    if (!this.known.has(name)) {
      for (const { preferredVersion } of (await this.call('GET', '/apis')).groups) {
        await this.discover(preferredVersion.groupVersion).catch(tolerate(404, 503));
        if (this.known.has(name)) break;
      }
    }
    if (!this.known.has(name)) throw new KubeError(404, 'NotFound', `The server has no resource type "${name}"`);
    return this.known.get(name);
  }

  async resourceOf({ apiVersion, kind }) {
    const key = `${apiVersion} ${kind}`;
    if (!this.known.has('pods')) await this.discover('v1');
    if (!this.known.has(key)) await this.discover(apiVersion);
    if (!this.known.has(key)) throw new KubeError(404, 'NotFound', `The server has no kind ${key}`);
    return this.known.get(key);
  }

  pathTo(resource, name, flags) {
    const namespace = resource.namespaced && !flags['all-namespaces'] ? (flags.namespace ?? this.namespace) : undefined;
    return pathOf(resource, { namespace, name }) + (flags.subresource ? `/${flags.subresource}` : '');
  }

  /** What `kubectl get --output=json` prints. */
  async get({ kinds, names, flags }) {
    const items = [];
    for (const kind of kinds) {
      const resource = await this.resourceNamed(kind);
      for (const name of names) items.push(await this.call('GET', this.pathTo(resource, name, flags)));
      if (names.length > 0) continue;
      const query = { labelSelector: flags.selector, fieldSelector: flags['field-selector'] };
      const list = await this.call('GET', this.pathTo(resource, undefined, flags), { query });
      items.push(...list.items.map((item) => ({ apiVersion: resource.apiVersion, kind: resource.kind, ...item })));
    }
    for (const { metadata } of items) delete metadata.managedFields;
    return kinds.length === 1 && names.length === 1 ? items[0] : { apiVersion: 'v1', kind: 'List', items };
  }

  async patch({ kinds: [kind], names: [name], flags }, body) {
    const path = this.pathTo(await this.resourceNamed(kind), name, flags);
    const query = { fieldManager: 'kubectl-patch' };
    await this.call('PATCH', path, { body, query, contentType: 'application/merge-patch+json' });
  }

  /** Creates objects as `kubectl apply` does, and resolves to those that existed. */
  async createMissing(objects) {
    const existing = [];
    for (const object of objects) if (!(await this.createIfAbsent(object))) existing.push(object);
    return existing;
  }

  async createIfAbsent(object) {
    const resource = await this.resourceOf(object);
    const { name, namespace = this.namespace, annotations = {} } = object.metadata;
    if (await this.call('GET', this.pathTo(resource, name, { namespace })).catch(tolerate(404))) return false;
    const metadata = { ...object.metadata, annotations, namespace: resource.namespaced ? namespace : undefined };
    const applied = `${JSON.stringify({ ...object, metadata })}\n`;
    await this.call('POST', this.pathTo(resource, undefined, { namespace }), {
      body: { ...object, metadata: { ...metadata, annotations: { ...annotations, [LAST_APPLIED]: applied } } },
      query: { fieldManager: 'kubectl-client-side-apply', fieldValidation: 'Strict' },
    });
    return true;
  }
}
