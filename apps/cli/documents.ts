import { readdir, readFile, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { isScalar, parseAllDocuments, parseDocument, visit, type Document } from 'yaml';
import { describeError, UserError } from '#libs/runtime/errors';
import { valueOfDocument } from '#libs/runtime/yaml';
import { snapshotId } from './cluster-name.ts';
import { EXIT, Failure } from './exit-codes.ts';
import { itemPath, typeNamed, type Item } from './resource-types.ts';
import { decodeText, withPlainLineBreaks } from './user-files.ts';

const KINDS = ['Prices', 'Version', 'AddOn', 'Template', 'Tenant', 'Cluster'];
const TEXTS = ['name', 'tenant', 'version', 'release', 'template', 'fromSnapshot'];

export interface Described {
  kind: string;
  name: string;
  path: string;
  body: Item;
}

/** YAML would read the version 1.30 as the number 1.3. A chart's values are left as they are. */
function keepTexts(document: Document): Document {
  visit(document, {
    Pair(_index, { key, value }) {
      if (isScalar(key) && key.value === 'values') return visit.SKIP;
      if (isScalar(key) && isScalar(value) && TEXTS.includes(String(key.value)) && typeof value.value === 'number')
        value.value = value.source;
      return undefined;
    },
  });
  return document;
}

/** The fields in a flag's value. */
export function parseFields(text: string): object {
  let fields: unknown;
  try {
    fields = valueOfDocument(keepTexts(parseDocument(text)));
  } catch (error) {
    throw new Failure(EXIT.usage, `That is not JSON or YAML: ${describeError(error)}`);
  }
  if (typeof fields !== 'object' || !fields) throw new Failure(EXIT.usage, 'Give fields, such as {"ttl": "12h"}.');
  return fields;
}

async function withFiles({ manifestsFile, chartFile, ...body }: Item, dir: string): Promise<Item> {
  if (typeof manifestsFile === 'string') body.manifests = decodeText(await readFile(resolve(dir, manifestsFile)));
  if (typeof chartFile === 'string') body.chart = { archive: await readFile(resolve(dir, chartFile), 'base64') };
  return body;
}

async function describe({ kind, ...fields }: Item, dir: string): Promise<Described> {
  if (typeof kind !== 'string' || !KINDS.includes(kind)) {
    const found = kind === undefined ? `only the fields ${JSON.stringify(Object.keys(fields))}` : JSON.stringify(kind);
    throw new Error(`give a kind, one of ${KINDS.join(', ')}. It has ${found}.`);
  }
  if (kind === 'Prices') return { kind, name: 'prices', path: '/prices', body: fields };
  const type = typeNamed(kind);
  const missing = type.naming.find((field) => typeof fields[field] !== 'string' || /^\.{0,2}$/.test(fields[field]));
  if (missing) throw new Error(`a ${kind} needs a ${missing}`);

  const parts = type.naming.map((field) => fields[field] as string);
  const body = Object.fromEntries(Object.entries(fields).filter(([field]) => !type.naming.includes(field)));
  if (typeof body.fromSnapshot === 'string') body.fromSnapshot = snapshotId(body.fromSnapshot, String(parts[0]));
  return {
    kind,
    name: `${type.singular} ${parts.join('/')}`,
    path: itemPath(type, parts),
    body: kind === 'AddOn' ? await withFiles(body, dir) : body,
  };
}

async function readFileOf(file: string): Promise<Described[]> {
  const described: Described[] = [];
  let place = '';
  try {
    const text = decodeText(await (file === '-' ? buffer(process.stdin) : readFile(file)));
    for (const [index, document] of parseAllDocuments(withPlainLineBreaks(text), { merge: true }).entries()) {
      place = `, document ${index + 1}`;
      const value = valueOfDocument(keepTexts(document)) as Item | null;
      if (typeof value !== 'object' || Array.isArray(value))
        throw new Error('give one thing in each document, with a line of --- between them.');
      if (value !== null) described.push(await describe(value, dirname(file)));
    }
  } catch (error) {
    throw new UserError(`Cannot use ${file}${place}: ${describeError(error)}`);
  }
  return described;
}

async function filesAt(path: string): Promise<string[]> {
  if (path === '-' || !(await stat(path).catch(() => undefined))?.isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => /^[^.].*\.(ya?ml|json)$/i.test(name));
  return names.sort().map((name) => join(path, name));
}

/** All that the files describe, with what others refer to first. */
export async function readDocuments(paths: string[]): Promise<Described[]> {
  const files = (await Promise.all(paths.map(filesAt))).flat();
  const described = (await Promise.all(files.map(readFileOf))).flat();
  if (described.length === 0) throw new UserError(`There is no document in ${paths.join(', ')}.`);
  return described.sort((one, other) => KINDS.indexOf(one.kind) - KINDS.indexOf(other.kind));
}
