import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, open, type FileHandle } from 'node:fs/promises';
import { layoutOf, readValue } from '#apps/cli/local-instance';
import type { Database } from '#libs/db/database';
import { newToken } from '#libs/domain/tokens';
import { describeError, UserError } from '#libs/runtime/errors';
import { writePrivateFile } from '#libs/runtime/files';
import type { Logger } from '#libs/runtime/logger';
import { isKnownKey, setEnvironmentKey } from '../first-key.ts';
import { requireNoClusters } from '../installation.ts';
import { checkedMasterKey } from '../settings/checks.ts';

/** The lock belongs to the open file, so the kernel lets go of it however this process ends. */
export async function lockDataDir(dataDir: string): Promise<FileHandle> {
  let file: FileHandle;
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    file = await open(layoutOf(dataDir).lock, 'a', 0o600);
  } catch (error) {
    throw new UserError(`Cannot use the data directory: ${describeError(error)}. Choose another with --data-dir.`);
  }
  // The wait is for an instance that has just been killed.
  if (spawnSync('flock', ['--wait', '1', '0'], { stdio: [file.fd] }).status === 0) return file;
  await file.close();
  throw new UserError(
    `Another vcm up is using the data directory ${dataDir}. Stop it, or choose another with --data-dir.`,
  );
}

export async function masterKeyFor(dataDir: string): Promise<string> {
  const { masterKey: path, installation } = layoutOf(dataDir);
  const known = process.env.VCM_ENCRYPTION_KEY || (await readValue(path));
  if (known) return checkedMasterKey(known);
  if (existsSync(installation)) throw new UserError(`Set VCM_ENCRYPTION_KEY as before, or put ${path} back.`);
  const made = randomBytes(32).toString('hex');
  await writePrivateFile(path, `${made}\n`);
  return made;
}

/** The records in the database and the etcds in the data directory are two halves of one whole. */
export async function requireSameInstallation(dataDir: string, database: Database): Promise<void> {
  const { installation } = database;
  const path = layoutOf(dataDir).installation;
  const saved = await readValue(path);
  if (saved === installation.id) return;
  if (saved) throw new UserError(`The data directory ${dataDir} belongs to another database. Check DATABASE_URL.`);
  await requireNoClusters(
    database,
    "The database's clusters are stored in another data directory. Name it with --data-dir.",
  );
  await writePrivateFile(path, `${installation.id}\n`);
}

export async function ensureAdministrator(dataDir: string, database: Database, log: Logger): Promise<void> {
  const given = process.env.VCM_ADMIN_TOKEN;
  if (given) return setEnvironmentKey(database, given, log);
  const saved = await readValue(layoutOf(dataDir).token);
  if (saved && (await isKnownKey(database, saved))) return;
  const { token, hash } = newToken('vcmk');
  await writePrivateFile(layoutOf(dataDir).token, `${token}\n`);
  await database.keys.setFirstKey('saved', hash);
}
