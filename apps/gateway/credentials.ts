import type { Socket } from 'node:net';
import type { Database } from '#libs/db/database';
import { Mirror } from '#libs/db/postgres/mirror';
import type { CredentialRecord } from '#libs/db/repositories/credentials';
import { credentialIdIn, hashToken } from '#libs/domain/tokens';
import { KubeError } from '#libs/kube/kube-error';

const EXPIRY_CHECK_MS = 500;

/** The tokens of kubeconfigs, in memory, and the connections that each one has opened. */
export class Credentials implements Disposable {
  private readonly mirror: Mirror<CredentialRecord>;
  private readonly connections = new Map<string, Set<Socket>>();
  private readonly expiry = setInterval(
    () => this.connections.keys().forEach((id) => this.enforce(id)),
    EXPIRY_CHECK_MS,
  );

  private constructor({ changes, credentials }: Database) {
    this.mirror = new Mirror(changes, 'Credential', (ids) => credentials.load(ids));
    this.mirror.onChange((id) => this.enforce(id));
  }

  static async open(database: Database): Promise<Credentials> {
    const credentials = new Credentials(database);
    await credentials.mirror.refresh();
    return credentials;
  }

  /** Undefined for a token that is not of our making. The connection is cut when the credential ends. */
  async authenticate(token: string, connection: Socket): Promise<CredentialRecord | undefined> {
    const id = credentialIdIn(token);
    if (!id) return undefined;
    // It may be newer than the notification of it.
    if (!this.mirror.get(id)) await this.mirror.refresh(id).catch(() => undefined);
    const credential = this.valid(id);
    if (credential?.hash !== hashToken(token)) {
      throw new KubeError(401, 'Unauthorized', 'This kubeconfig has expired or was revoked. Get a new one.');
    }
    this.track(id, connection);
    return credential;
  }

  [Symbol.dispose](): void {
    clearInterval(this.expiry);
    this.mirror[Symbol.dispose]();
  }

  private valid(id: string): CredentialRecord | undefined {
    const credential = this.mirror.get(id);
    return credential && credential.expiresAt.getTime() > Date.now() ? credential : undefined;
  }

  private track(id: string, connection: Socket): void {
    const open = this.connections.get(id) ?? new Set();
    if (open.has(connection) || connection.destroyed) return;
    this.connections.set(id, open.add(connection));
    connection.once('close', () => {
      open.delete(connection);
      if (open.size === 0) this.connections.delete(id);
    });
  }

  private enforce(id: string): void {
    if (!this.valid(id)) for (const connection of this.connections.get(id) ?? []) connection.destroy();
  }
}
