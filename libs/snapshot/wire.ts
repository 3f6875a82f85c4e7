import protobuf from 'protobufjs';

const LENGTH_DELIMITED = 2;

interface Field {
  number: number;
  type: number;
  /** Without its length, if it has one. */
  bytes: Buffer;
}

type Value = string | Buffer | Message;

/** A protobuf message without a schema, so that an edit keeps every field that it does not know. */
export class Message {
  private fields: Field[] = [];

  static parse(bytes: Buffer): Message {
    const message = new Message();
    for (const reader = protobuf.Reader.create(bytes); reader.pos < reader.len;) {
      const tag = reader.uint32();
      const [number, type] = [tag >>> 3, tag & 7];
      const length = type === LENGTH_DELIMITED ? reader.uint32() : undefined;
      const start = reader.pos;
      if (length === undefined) reader.skipType(type);
      else reader.skip(length);
      message.fields.push({ number, type, bytes: bytes.subarray(start, reader.pos) });
    }
    return message;
  }

  has(number: number): boolean {
    return this.fields.some((field) => field.number === number);
  }

  bytes(number: number): Buffer {
    return this.fields.findLast((field) => field.number === number)?.bytes ?? Buffer.alloc(0);
  }

  text(number: number): string {
    return this.bytes(number).toString();
  }

  integer(number: number): number {
    return this.has(number) ? protobuf.Reader.create(this.bytes(number)).int32() : 0;
  }

  child(number: number): Message {
    return Message.parse(this.bytes(number));
  }

  children(number: number): Message[] {
    return this.fields.flatMap((field) => (field.number === number ? Message.parse(field.bytes) : []));
  }

  add(number: number, ...values: (Value | number)[]): this {
    for (const value of values) {
      const isNumber = typeof value === 'number';
      const bytes = isNumber ? varint(value) : value instanceof Message ? value.encode() : Buffer.from(value);
      this.fields.push({ number, type: isNumber ? 0 : LENGTH_DELIMITED, bytes });
    }
    return this;
  }

  remove(...numbers: number[]): this {
    this.fields = this.fields.filter(({ number }) => !numbers.includes(number));
    return this;
  }

  set(number: number, ...values: Value[]): this {
    return this.remove(number).add(number, ...values);
  }

  encode(): Buffer {
    return Buffer.concat(
      this.fields.flatMap(({ number, type, bytes }) => [
        varint(number * 8 + type),
        ...(type === LENGTH_DELIMITED ? [varint(bytes.length)] : []),
        bytes,
      ]),
    );
  }
}

const varint = (value: number): Buffer => protobuf.Writer.create().uint64(value).finish() as Buffer;
