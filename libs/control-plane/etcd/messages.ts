import protobuf from 'protobufjs';

// The fields that we use of etcd's version 3 API. Their numbers are etcd's.
const { root } = protobuf.parse(`syntax = "proto3";
  message Empty {}
  message Header { int64 revision = 3; }
  message Entry { string key = 1; bytes value = 5; int64 lease = 6; }
  message RangeRequest { string key = 1; string rangeEnd = 2; int64 limit = 3; int64 revision = 4; }
  message RangeReply { Header header = 1; repeated Entry entries = 2; bool more = 3; }
  message Put { string key = 1; bytes value = 2; }
  message DeleteRequest { string key = 1; string rangeEnd = 2; }
  message Step { Put put = 2; }
  message TxnRequest { repeated Step steps = 2; }
  message CompactRequest { int64 revision = 1; bool physical = 2; }
  message StatusReply { Header header = 1; int64 size = 3; repeated string errors = 8; int64 sizeInUse = 9; }
  message AlarmRequest { int32 action = 1; uint64 member = 2; int32 alarm = 3; }
  message Alarm { uint64 member = 1; int32 alarm = 2; }
  message AlarmReply { repeated Alarm alarms = 2; }
`);

/** A 64-bit number, in decimal. */
type Int64 = string;

export interface Entry {
  key: string;
  value: Buffer;
}

interface Alarm {
  member: Int64;
  alarm: number;
}

/** The request and the reply of each call. */
export interface Calls {
  'KV/Range': [
    { key: string; rangeEnd: string; limit: number; revision?: Int64 },
    { header: { revision: Int64 }; entries: (Entry & { lease: Int64 })[]; more: boolean },
  ];
  'KV/DeleteRange': [{ key: string; rangeEnd: string }, object];
  'KV/Txn': [{ steps: { put: Entry }[] }, object];
  'KV/Compact': [{ revision: Int64; physical: boolean }, object];
  'Maintenance/Status': [object, { header: { revision: Int64 }; size: Int64; sizeInUse: Int64; errors: string[] }];
  'Maintenance/Alarm': [{ action: number } & Partial<Alarm>, { alarms: Alarm[] }];
  'Maintenance/Defragment': [object, object];
}

const TYPES: Record<keyof Calls, [request: string, reply: string]> = {
  'KV/Range': ['RangeRequest', 'RangeReply'],
  'KV/DeleteRange': ['DeleteRequest', 'Empty'],
  'KV/Txn': ['TxnRequest', 'Empty'],
  'KV/Compact': ['CompactRequest', 'Empty'],
  'Maintenance/Status': ['Empty', 'StatusReply'],
  'Maintenance/Alarm': ['AlarmRequest', 'AlarmReply'],
  'Maintenance/Defragment': ['Empty', 'Empty'],
};

export function codecOf<Name extends keyof Calls>(
  name: Name,
): { encode: (request: Calls[Name][0]) => Buffer; decode: (bytes: Buffer) => Calls[Name][1] } {
  const [request, reply] = [root.lookupType(TYPES[name][0]), root.lookupType(TYPES[name][1])];
  return {
    encode: (value) => request.encode(request.fromObject(value)).finish() as Buffer,
    decode: (bytes) => reply.toObject(reply.decode(bytes), { longs: String, defaults: true }),
  };
}
