import { readFile } from 'node:fs/promises';
import { isMap, isSeq, parseAllDocuments, parseDocument, stringify, YAMLSeq, type Document } from 'yaml';
import { describeError, errorCode, UserError } from '#libs/runtime/errors';
import { decodeText, replaceFile, withPlainLineBreaks } from '../user-files.ts';

const SECTIONS = ['cluster', 'user', 'context'] as const;
export type Section = (typeof SECTIONS)[number];

export interface Entry {
  name: string;
  context?: { cluster?: string; user?: string };
  user?: { exec?: { args?: unknown } };
}

const EMPTY = 'apiVersion: v1\nkind: Config\n';

// Every value is read as text, so that it is written back as it was spelled. Errors quote no line: it may hold a secret.
const AS_SPELLED = { schema: 'failsafe', prettyErrors: false } as const;

/** kubectl reads YAML 1.1, in which a name such as "no" must be quoted. */
const nodeOf = (value: unknown): unknown =>
  parseDocument(stringify(value, { version: '1.1', lineWidth: 0 }), AS_SPELLED).contents;

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === 'object';
  } catch {
    return false;
  }
}

function parseKubeconfig(text: string): [Document, ...Document[]] {
  const documents = parseAllDocuments(text, AS_SPELLED);
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) throw new Error(`line ${text.slice(0, error.pos[0]).split('\n').length}: ${error.message}`);
  const [first, ...others] = documents;
  if (!first || (others.length === 0 && !first.toJS()))
    return [parseDocument(`${text.trimEnd()}\n${EMPTY}`.trimStart(), AS_SPELLED)];
  if (!isMap(first.contents) || (first.get('kind') ?? 'Config') !== 'Config')
    throw new Error('it is no kubeconfig, whose kind is Config');
  for (const section of SECTIONS) {
    const list: unknown = first.get(`${section}s`) ?? '';
    if (!isSeq(list) && !(typeof list === 'string' && /^(null|~|)$/i.test(list)))
      throw new Error(`its ${section}s are not a list`);
  }
  return [first, ...others];
}

/** One of the user's kubeconfigs. What is not changed keeps its comments, order and quotes. */
export class KubeconfigFile {
  private isChanged = false;
  /** kubectl reads only the first. */
  private readonly documents: [Document, ...Document[]];

  private constructor(
    readonly path: string,
    private readonly text: string,
  ) {
    this.documents = parseKubeconfig(withPlainLineBreaks(text));
  }

  static async read(path: string): Promise<KubeconfigFile> {
    try {
      return new KubeconfigFile(path, decodeText(await readFile(path)));
    } catch (error) {
      if (errorCode(error) === 'ENOENT') return new KubeconfigFile(path, '');
      throw new UserError(`Cannot use the kubeconfig ${path}: ${describeError(error)}`);
    }
  }

  get currentContext(): string {
    const name = this.documents[0].get('current-context');
    return typeof name === 'string' ? name : '';
  }

  set currentContext(name: string) {
    this.documents[0].set('current-context', nodeOf(name));
    this.isChanged = true;
  }

  entries(section: Section): Entry[] {
    const list = this.documents[0].get(`${section}s`);
    return isSeq(list) ? (list.toJS(this.documents[0]) as Entry[]) : [];
  }

  has(section: Section, name: string): boolean {
    return this.indexOf(section, name) >= 0;
  }

  /** Sets these fields of an entry, and leaves its others, such as a context's namespace. */
  put(section: Section, name: string, fields: object): void {
    const [document] = this.documents;
    const [key, index] = [`${section}s`, this.indexOf(section, name)];
    if (this.entries(section).length === 0) document.set(key, new YAMLSeq());
    if (index < 0) document.addIn([key], nodeOf({ name, [section]: fields }));
    else
      for (const [field, value] of Object.entries(fields)) document.setIn([key, index, section, field], nodeOf(value));
    this.isChanged = true;
  }

  remove(section: Section, name: string): void {
    const index = this.indexOf(section, name);
    if (index < 0) return;
    this.documents[0].deleteIn([`${section}s`, index]);
    this.isChanged = true;
  }

  async save(): Promise<void> {
    try {
      if (this.isChanged) await replaceFile(this.path, this.render());
    } catch (error) {
      throw new UserError(`Cannot write the kubeconfig ${this.path}: ${describeError(error)}`);
    }
  }

  private indexOf(section: Section, name: string): number {
    return this.entries(section).findIndex((entry) => entry.name === name);
  }

  private render(): string {
    const style = { lineWidth: 0, indentSeq: !/^- /m.test(this.text), flowCollectionPadding: false };
    const yaml = this.documents.map((document) => document.toString(style)).join('');
    const text = isJson(this.text) ? `${JSON.stringify(parseDocument(yaml).toJS(), undefined, 2)}\n` : yaml;
    return this.text.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;
  }
}
