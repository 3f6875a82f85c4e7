import { hash } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { announce, isOnPath, SetupError } from './commands.ts';
import { CACHE_DIR } from './programs.ts';

const VERSION = '2.3.3-0';
const RELEASE = {
  url: `https://github.com/mamba-org/micromamba-releases/releases/download/${VERSION}/micromamba-linux-64`,
  sha256: '9496f94a8b78c536573c93d946ec9bba74bd9ff79ee55aaa4b546e30db8f511b',
};

async function download(url: string): Promise<Uint8Array> {
  try {
    const reply = await fetch(url, { signal: AbortSignal.timeout(300_000) });
    if (!reply.ok) throw new Error(`HTTP ${reply.status}`);
    return await reply.bytes();
  } catch (error) {
    throw new SetupError(`Cannot download ${url}: ${String(error)}. Install micromamba on the PATH, and try again.`);
  }
}

/** Saves the program at `url` as `target`, if it has the checksum. */
export async function fetchProgram({ url, sha256 }: typeof RELEASE, target: string): Promise<void> {
  const program = await download(url);
  if (hash('sha256', program) !== sha256) {
    throw new SetupError(`The download from ${url} does not match its checksum. Nothing was installed.`);
  }
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(`${target}.${process.pid}`, program, { mode: 0o755 });
  renameSync(`${target}.${process.pid}`, target);
}

export async function findMicromamba(): Promise<string> {
  if (isOnPath('micromamba')) return 'micromamba';
  if (process.arch !== 'x64') throw new SetupError('Install micromamba on the PATH, and try again.');
  const cached = join(CACHE_DIR, `micromamba-${VERSION}`);
  if (!existsSync(cached)) {
    announce(`Downloading micromamba ${VERSION}`);
    await fetchProgram(RELEASE, cached);
  }
  return cached;
}
