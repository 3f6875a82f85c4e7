import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import protobuf from 'protobufjs';
import { decode, encode } from './messages.ts';
import { Restoration } from './restoration.ts';
import { StoredObject } from './stored-object.ts';

// Kubernetes' messages as a later release might have them: each has fields of every wire type that we do not declare.
const LATER = 'sint64 count = 100; double ratio = 101; repeated string notes = 102; sfixed32 code = 103;';
const { root } = protobuf.parse(`edition = "2023";
  message Envelope { TypeMeta typeMeta = 1; bytes raw = 2; ${LATER} }
  message TypeMeta { string kind = 2; ${LATER} }
  message Metadata { string uid = 5; map<string, bytes> annotations = 12; ${LATER} }
  message Status { string phase = 1; }
  message Pod { Metadata metadata = 1; PodSpec spec = 2; Status status = 3; ${LATER} }
  message PodSpec { string nodeName = 10; ${LATER} }
  message Service { Metadata metadata = 1; ServiceSpec spec = 2; ${LATER} }
  message ServiceSpec { repeated Port ports = 1; string clusterIP = 3; string type = 4; ${LATER} }
  message Port { int32 nodePort = 5; ${LATER} }
  message Claim { Metadata metadata = 1; ClaimSpec spec = 2; Status status = 3; ${LATER} }
  message ClaimSpec { string volumeName = 3; ${LATER} }
`);
const write = (type, object) => Buffer.from(root.lookupType(type).encode(object).finish());
const read = (type, bytes) => root.lookupType(type).toObject(root.lookupType(type).decode(bytes), { longs: Number });

const later = fc.record(
  {
    count: fc.integer(),
    ratio: fc.double({ noNaN: true }),
    notes: fc.array(fc.string({ unit: 'grapheme' }), { minLength: 1 }),
    code: fc.integer(),
  },
  { requiredKeys: [] },
);

// The key, the spec before a restore, and the spec after it.
const CASES = {
  Pod: () => ['pods', { nodeName: 'node' }, {}],
  Service: (port) => [
    'services/specs',
    { type: 'NodePort', clusterIP: '10.0.0.9', ports: [{ ...port, nodePort: 30_000 }] },
    { type: 'ExternalName', ports: [port] },
  ],
  Claim: () => ['persistentvolumeclaims', { volumeName: 'volume' }, {}],
};

test.each(Object.keys(CASES))('restoring a %s keeps the undeclared fields, at every depth', async (kind) => {
  const extras = fc.record({ envelope: later, type: later, top: later, metadata: later, spec: later, port: later });
  const property = fc.property(extras, fc.uint8Array(), (extra, bytes) => {
    const [prefix, before, after] = CASES[kind](extra.port);
    const note = Buffer.from(bytes);
    const metadata = { ...extra.metadata, uid: 'uid', annotations: { note } };
    const raw = write(kind, { ...extra.top, metadata, spec: { ...extra.spec, ...before }, status: { phase: 'Old' } });
    const envelope = { ...extra.envelope, typeMeta: { ...extra.type, kind } };
    const stored = Buffer.concat([Buffer.from('k8s\0'), write('Envelope', { ...envelope, raw })]);

    const restoration = new Restoration({ pods: [], services: [], claims: [] }, false);
    const [{ value }] = restoration.restore({ key: `/registry/${prefix}/default/name`, value: stored });

    const { raw: edited, ...restoredEnvelope } = read('Envelope', value.subarray(4));
    expect(restoredEnvelope).toEqual(envelope);
    const { metadata: restoredMetadata, status: _status, ...rest } = read(kind, edited);
    expect(rest).toEqual({ ...extra.top, spec: { ...extra.spec, ...after } });
    expect(restoredMetadata).toMatchObject(extra.metadata);
    expect([...restoredMetadata.annotations.note]).toEqual([...note]);
    expect(StoredObject.parse(value).uid).toBe('uid');
  });
  await fc.assert(property, { seed: 7 });
});

test('a page has the bytes of format 1, also for an empty value', () => {
  const entries = [
    { key: '/é', value: Buffer.of(0, 255) },
    { key: '/b', value: Buffer.alloc(0) },
  ];
  const page = Buffer.from('0a090a032fc3a9120200ff' + '0a060a022f621200', 'hex');
  expect(encode('Page', { entries }).toString('hex')).toBe(page.toString('hex'));
  expect(decode('Page', page).entries.map(({ key, value }) => ({ key, value }))).toEqual(entries);
});
