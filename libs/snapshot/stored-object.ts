import { decode, encode, type Messages, type Objects } from './messages.ts';

const MAGIC = Buffer.from('k8s\0');

/** A built-in object as an API server keeps it in etcd: a prefix, and an envelope that names the object's kind. */
export class StoredObject<Kind extends keyof Objects> {
  private constructor(
    private readonly kind: Kind,
    private readonly envelope: Messages['Envelope'],
    /** To be edited in place. */
    readonly object: Messages[Kind],
  ) {}

  /** Reads the metadata of an object of any kind. */
  static parse(value: Buffer): StoredObject<'AnyObject'> {
    return StoredObject.parseAs('AnyObject', value);
  }

  static parseAs<Kind extends keyof Objects>(kind: Kind, value: Buffer): StoredObject<Kind> {
    const envelope = decode('Envelope', value.subarray(MAGIC.length));
    return new StoredObject(kind, envelope, decode(kind, envelope.raw ?? Buffer.alloc(0)));
  }

  static create<Kind extends keyof Objects>(kind: Kind, object: Messages[Kind]): StoredObject<Kind> {
    object.metadata.creationTimestamp = { seconds: Math.floor(Date.now() / 1000) };
    return new StoredObject(kind, { typeMeta: { apiVersion: 'v1', kind } }, object);
  }

  get uid(): string {
    return this.object.metadata.uid;
  }

  get isBeingDeleted(): boolean {
    return Boolean(this.object.metadata.deletionTimestamp);
  }

  encode(): Buffer {
    this.envelope.raw = encode(this.kind, this.object);
    return Buffer.concat([MAGIC, encode('Envelope', this.envelope)]);
  }
}
