import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import protobuf from 'protobufjs';
import { Message } from './wire.ts';

const WRITERS = {
  0: (writer, value) => writer.int64(value),
  1: (writer, value) => writer.double(value),
  2: (writer, value) => writer.string('é'.repeat(Math.abs(value % 300))),
  5: (writer, value) => writer.sfixed32(value),
};
const fields = fc.array(fc.tuple(fc.integer({ min: 1, max: 40 }), fc.constantFrom(0, 1, 2, 5), fc.integer()));
const encode = (list) =>
  Buffer.from(
    list
      .reduce(
        (writer, [number, type, value]) => WRITERS[type](writer.uint32(number * 8 + type), value),
        protobuf.Writer.create(),
      )
      .finish(),
  );

test('removing a field leaves every other as it was, to the byte', async () => {
  const property = fc.property(fields, fc.integer({ min: 1, max: 40 }), (list, removed) => {
    expect(Message.parse(encode(list)).remove(removed).encode()).toEqual(
      encode(list.filter(([number]) => number !== removed)),
    );
  });
  await fc.assert(property, { seed: 7 });
});
