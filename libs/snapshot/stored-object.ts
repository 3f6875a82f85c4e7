import type { Labels } from '#libs/kube/objects';
import { Message } from './wire.ts';

// How an API server keeps a built-in object in etcd. The numbers of fields are Kubernetes', and never change.
const MAGIC = Buffer.from('k8s\0');
const ENVELOPE = { type: 1, object: 2 };
const PARTS = { metadata: 1, spec: 2, status: 3 };
export const METADATA = {
  name: 1,
  namespace: 3,
  uid: 5,
  created: 8,
  deleted: 9,
  labels: 11,
  annotations: 12,
  finalizers: 14,
};

export const mapEntry = (key: string, value: string | Message): Message => new Message().add(1, key).add(2, value);
export const mapEntries = (map: Labels): Message[] => Object.entries(map).map(([key, value]) => mapEntry(key, value));

export class StoredObject {
  metadata: Message;
  spec: Message;
  status: Message;

  private constructor(private readonly envelope: Message) {
    const object = envelope.child(ENVELOPE.object);
    this.metadata = object.child(PARTS.metadata);
    this.spec = object.child(PARTS.spec);
    this.status = object.child(PARTS.status);
  }

  static parse(value: Buffer): StoredObject {
    return new StoredObject(Message.parse(value.subarray(MAGIC.length)));
  }

  static create(
    kind: string,
    { name, namespace = '', uid }: { name: string; namespace?: string; uid: string },
  ): StoredObject {
    const made = new StoredObject(new Message().add(ENVELOPE.type, new Message().add(1, 'v1').add(2, kind)));
    const now = new Message().add(1, Math.floor(Date.now() / 1000));
    made.metadata
      .add(METADATA.name, name)
      .add(METADATA.namespace, namespace)
      .add(METADATA.uid, uid)
      .add(METADATA.created, now);
    return made;
  }

  get uid(): string {
    return this.metadata.text(METADATA.uid);
  }

  get isBeingDeleted(): boolean {
    return this.metadata.has(METADATA.deleted);
  }

  encode(): Buffer {
    const object = this.envelope.child(ENVELOPE.object);
    object.set(PARTS.metadata, this.metadata).set(PARTS.spec, this.spec).set(PARTS.status, this.status);
    return Buffer.concat([MAGIC, this.envelope.set(ENVELOPE.object, object).encode()]);
  }
}
