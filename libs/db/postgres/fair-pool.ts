import { AsyncLocalStorage } from 'node:async_hooks';
import { callbackify } from 'node:util';
import pg from 'pg';
import { KeyedLimit } from '#libs/runtime/keyed-limit';

const CONNECTIONS = { all: 8, perCaller: 3 };

/** Whom the present work is for. Work that serves everyone has no name, and waits for nobody's turn. */
export const currentCaller = new AsyncLocalStorage<{ name?: string }>();

export const forEveryone = <T>(work: () => T): T => currentCaller.run({}, work);

type Connected = (error: Error | undefined, client: pg.PoolClient | undefined, done: () => void) => void;

/** A pool of which no caller can hold more than a part, however many or slow its queries are. */
export class FairPool extends pg.Pool {
  private readonly turns = new KeyedLimit(CONNECTIONS.perCaller);

  constructor(config: pg.PoolConfig) {
    super({ ...config, max: CONNECTIONS.all });
  }

  override connect(): Promise<pg.PoolClient>;
  override connect(callback: Connected): void;
  override connect(callback?: Connected): Promise<pg.PoolClient> | void {
    if (!callback) return this.connectInTurn();
    // The pool's own query() connects in this way.
    callbackify(() => this.connectInTurn())((error, client) =>
      callback(error ?? undefined, client, () => client?.release()),
    );
  }

  private async connectInTurn(): Promise<pg.PoolClient> {
    const name = currentCaller.getStore()?.name;
    if (name === undefined) return super.connect();
    using pending = new DisposableStack();
    pending.use(await this.turns.acquire(name));
    const client = await super.connect();
    const [turn, release] = [pending.move(), client.release.bind(client)];
    client.release = (error): void => {
      turn.dispose();
      release(error);
    };
    return client;
  }
}
