import { mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import { openDatabase } from '#libs/db/database';
import { startPostgres } from '#libs/embedded/postgres';
import { createLogger } from '#libs/runtime/logger';
import { TestClock } from '../support/clock.ts';

export const KEY = 'k'.repeat(32);
export const log = createLogger('silent');
export const releaseOf = (minor) => ({ versionName: `1.${minor}`, release: `1.${minor}.0`, source: null });
export const MINORS = [32, 33, 34];
export const USER = { by: 'user:test' };

/** One real Postgres, with a database of its own for each test. */
export class Postgres {
  cleanUp = new AsyncDisposableStack();
  count = 0;

  async start() {
    const dir = this.cleanUp.use(await mkdtempDisposable(join(tmpdir(), 'vcm-test-')));
    this.url = this.cleanUp.use(await startPostgres(dir.path, log)).url;
    this.admin = await this.connect(this.url, this.cleanUp);
    // Nothing here outlives the tests.
    await this.admin.query('ALTER SYSTEM SET fsync = off');
    await this.admin.query('SELECT pg_reload_conf()');
  }

  stop() {
    return this.cleanUp.disposeAsync();
  }

  async connect(url, cleanUp) {
    const sql = new pg.Client(url);
    await sql.connect();
    cleanUp.defer(() => sql.end());
    return sql;
  }

  /** An empty database: its `url`, and a client `sql`. */
  async empty() {
    const name = `test${++this.count}`;
    await this.admin.query(`CREATE DATABASE ${name}`);
    const url = Object.assign(new URL(this.url), { pathname: name }).href;
    const cleanUp = new AsyncDisposableStack();
    return Object.assign(cleanUp, { url, sql: await this.connect(url, cleanUp) });
  }

  /** An installation with a few versions and a `tenant`, on a `clock` of its own. */
  async installation() {
    const place = await this.empty();
    const clock = new TestClock();
    const database = place.use(await openDatabase(place.url, KEY, log, clock));
    for (const { versionName: name, release } of MINORS.map(releaseOf)) await database.versions.save({ name, release });
    const tenant = await database.tenants.save('team', { budget: {}, templateName: null, namespaces: [] });
    const directory = place.use(await ClusterDirectory.open(database));
    const create = async (name, fields = {}, release = releaseOf(MINORS[0])) => {
      const wanted = { name, tenantId: tenant.id, sleepPolicy: { afterIdle: null }, ...fields };
      return (await database.clusterCreation.create(wanted, release, USER.by)).id;
    };
    const read = async (id) => (await database.clusters.load([id]))[0];
    const history = (id) => database.operations.page(id, { limit: 1000 });
    return Object.assign(place, { clock, database, directory, tenant, create, read, history });
  }
}
