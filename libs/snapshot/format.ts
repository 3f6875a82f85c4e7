import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { zstdCompress, zstdDecompress } from 'node:zlib';
import type { Entry } from '#libs/control-plane/etcd/messages';
import type { Cipher } from '#libs/pki/cipher';
import { decode, encode } from './messages.ts';

// A snapshot is lines of text. The first says what it is. Each of the others is encrypted for its place in this
// snapshot: the cluster's key for Secrets, and then pages of etcd's keys and values, compressed.
const FORMAT = 1;
const NO_FILE = 'The snapshot store has no file for it, or an empty one';
const [compress, decompress] = [promisify(zstdCompress), promisify(zstdDecompress)];

/** It cannot be restored, however often that is tried. */
export class Damaged extends Error {}

export interface Summary {
  checksum: string;
  bytes: number;
  objects: number;
}

/** Yields the lines, each with its end, and fills in `summary` as it goes. */
export async function* encodeSnapshot(
  cipher: Cipher,
  id: string,
  content: { secretsKey: string; pages: AsyncIterable<Entry[]> },
  summary: Summary,
): AsyncGenerator<string> {
  const hash = createHash('sha256');
  let index = 0;
  const line = (text: string): string => {
    index++;
    summary.bytes += text.length + 1;
    hash.update(`${text}\n`);
    return `${text}\n`;
  };
  yield line(JSON.stringify({ kind: 'vcm snapshot', format: FORMAT, id }));
  yield line(cipher.encrypt(`${id} ${index}`, { secretsKey: content.secretsKey }));
  for await (const entries of content.pages) {
    summary.objects += entries.length;
    yield line(cipher.encryptBytes(`${id} ${index}`, await compress(encode('Page', { entries }))));
  }
  summary.checksum = hash.digest('hex');
}

function requireKnownFormat(header: string): void {
  const format = Number(/"format":(\d+)/.exec(header)?.[1]);
  if (format > FORMAT) throw new Damaged(`It has format ${format}, of a newer vcm`);
}

/** Throws unless the file is, to the byte, the one that was written. */
export async function verifySnapshot(lines: AsyncIterable<string>, checksum: string): Promise<void> {
  const hash = createHash('sha256');
  let header: string | undefined;
  for await (const line of lines) {
    header ??= line;
    hash.update(`${line}\n`);
  }
  if (header === undefined) throw new Damaged(NO_FILE);
  requireKnownFormat(header);
  if (hash.digest('hex') !== checksum) throw new Damaged('It does not match its checksum');
}

/** Gives `load` each page, and resolves to the key for Secrets. It throws at the end if pages are missing. */
export async function decodeSnapshot(
  cipher: Cipher,
  { id, objects }: { id: string; objects: number | null },
  lines: AsyncIterable<string>,
  load: (entries: Entry[]) => Promise<void>,
): Promise<string> {
  let [index, count, secretsKey] = [0, 0, ''];
  const open = (line: string): Buffer => {
    try {
      return cipher.decryptBytes(`${id} ${index}`, line);
    } catch {
      throw new Damaged(`Its line ${index + 1} has been changed`);
    }
  };
  for await (const line of lines) {
    if (index === 0) requireKnownFormat(line);
    else if (index === 1) ({ secretsKey } = JSON.parse(open(line).toString()) as { secretsKey: string });
    else {
      const { entries } = decode('Page', await decompress(open(line)));
      count += entries.length;
      await load(entries.map(({ key, value }) => ({ key, value })));
    }
    index++;
  }
  if (index === 0) throw new Damaged(NO_FILE);
  if (!secretsKey || count !== objects) throw new Damaged('It has been cut short');
  return secretsKey;
}
