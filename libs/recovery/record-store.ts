import type { Database } from '#libs/db/database';
import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { KubeClient } from '#libs/kube/client';
import { hasStatus, tolerate } from '#libs/kube/kube-error';
import type { ConfigMap, Metadata } from '#libs/kube/objects';
import { CONFIG_MAPS, NAMESPACES } from '#libs/kube/resources';

const LABEL = `${OUR_DOMAIN}/records`;
const CHECKPOINT = 'checkpoint';

/** Records that outlast a restore of the database, as encrypted ConfigMaps of the super cluster. */
export class RecordStore {
  private readonly prefix: string;
  private lastRead: ConfigMap | undefined;

  /** Without a namespace of vcm's, it makes one. */
  constructor(
    private readonly client: KubeClient,
    private readonly database: Pick<Database, 'installation' | 'cipher'>,
    private readonly givenNamespace?: string,
  ) {
    this.prefix = `vcm-record.${database.installation.id}.`;
  }

  private get namespace(): string {
    return this.givenNamespace ?? `vcm-${this.database.installation.id}`;
  }

  async prepare(): Promise<void> {
    if (!this.givenNamespace)
      await this.client.create(NAMESPACES, { metadata: { name: this.namespace } }).catch(tolerate(409));
  }

  /** Undefined removes it. */
  async write(subject: string, record: object | undefined): Promise<void> {
    const metadata = this.metadataOf(subject);
    if (!record) return this.client.delete(CONFIG_MAPS, metadata);
    await this.client.apply(CONFIG_MAPS, { metadata, data: { record: this.database.cipher.encrypt(subject, record) } });
  }

  async readAll(): Promise<Map<string, unknown>> {
    const { installation, cipher } = this.database;
    const all = await this.client.list(CONFIG_MAPS, {
      namespace: this.namespace,
      labelSelector: `${LABEL}=${installation.id}`,
    });
    return new Map(
      all.flatMap(({ metadata, data }) => {
        const subject = metadata.name.slice(this.prefix.length);
        return data?.record ? [[subject, cipher.decrypt(subject, data.record)] as const] : [];
      }),
    );
  }

  /** Undefined until every record has been written once. */
  async checkpoint(): Promise<number | undefined> {
    this.lastRead = await this.client.get(CONFIG_MAPS, this.metadataOf(CHECKPOINT));
    return this.lastRead && Number(this.lastRead.data?.count);
  }

  /** It never falls, in whichever order managers get here. */
  async raiseCheckpoint(count: number): Promise<void> {
    const [metadata, stored] = [this.metadataOf(CHECKPOINT), this.lastRead];
    if (Number(stored?.data?.count) >= count) return;
    const wanted: ConfigMap = { metadata: stored?.metadata ?? metadata, data: { count: String(count) } };
    try {
      await (stored ? this.client.replace(CONFIG_MAPS, wanted) : this.client.create(CONFIG_MAPS, wanted));
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      await this.checkpoint();
      await this.raiseCheckpoint(count);
    }
  }

  private metadataOf(subject: string): Metadata {
    return {
      namespace: this.namespace,
      name: this.prefix + subject,
      labels: { [LABEL]: this.database.installation.id },
    };
  }
}
