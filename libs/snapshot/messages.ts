import protobuf from 'protobufjs';
import type { Entry } from '#libs/control-plane/etcd/messages';
import type { Labels, LabelSelector } from '#libs/kube/objects';

// Page is ours. The rest are the fields that we use of Kubernetes' messages, whose numbers never change.
// An annotation's value is declared as bytes, so that one which is not valid UTF-8 stays as it is.
const { root } = protobuf.parse(`edition = "2023";
  option features.utf8_validation = NONE;

  message Page { repeated Entry entries = 1; }
  message Entry { string key = 1; bytes value = 2; }

  message Envelope { TypeMeta typeMeta = 1; bytes raw = 2; }
  message TypeMeta { string apiVersion = 1; string kind = 2; }
  message Time { int64 seconds = 1; }
  message Metadata {
    string name = 1; string namespace = 3; string uid = 5; Time creationTimestamp = 8; Time deletionTimestamp = 9;
    map<string, string> labels = 11; map<string, bytes> annotations = 12; repeated string finalizers = 14;
  }
  message Status { string phase = 1; }
  message AnyObject { Metadata metadata = 1; }

  message Namespace { Metadata metadata = 1; NamespaceSpec spec = 2; Status status = 3; }
  message NamespaceSpec { repeated string finalizers = 1; }

  message Pod { Metadata metadata = 1; PodSpec spec = 2; PodStatus status = 3; }
  message PodSpec { string nodeName = 10; repeated bytes ephemeralContainers = 34; }
  message PodStatus { string phase = 1; string qosClass = 9; }

  message Service { Metadata metadata = 1; ServiceSpec spec = 2; ServiceStatus status = 3; }
  message ServiceSpec {
    repeated ServicePort ports = 1; string clusterIP = 3; string type = 4; string externalName = 10;
    int32 healthCheckNodePort = 12; repeated string clusterIPs = 18; string internalTrafficPolicy = 22;
  }
  message ServicePort { int32 nodePort = 5; }
  message ServiceStatus {}

  message PersistentVolumeClaim { Metadata metadata = 1; ClaimSpec spec = 2; Status status = 3; }
  message ClaimSpec {
    repeated string accessModes = 1; Resources resources = 2; string volumeName = 3; LabelSelector selector = 4;
    string storageClassName = 5; string volumeMode = 6; Reference dataSource = 7; Reference dataSourceRef = 8;
    string volumeAttributesClassName = 9;
  }
  message Resources { map<string, Quantity> requests = 2; }
  message Quantity { string text = 1; }
  message Reference { string apiGroup = 1; string kind = 2; string name = 3; }
  message LabelSelector { map<string, string> matchLabels = 1; repeated Requirement matchExpressions = 2; }
  message Requirement { string key = 1; string operator = 2; repeated string values = 3; }
`);

interface Metadata {
  name: string;
  namespace?: string;
  uid: string;
  creationTimestamp?: object;
  deletionTimestamp?: object | null;
  labels?: Labels;
  annotations?: Record<string, Buffer>;
  finalizers?: string[];
}

interface Reference {
  apiGroup?: string;
  kind: string;
  name: string;
}

/** An API server writes the metadata, spec and status of these kinds even when they are empty. */
export interface Objects {
  AnyObject: { metadata: Metadata };
  Namespace: { metadata: Metadata; spec: { finalizers: string[] }; status: { phase: string } };
  Pod: {
    metadata: Metadata;
    spec: { nodeName?: string; ephemeralContainers?: Buffer[] };
    status: { phase: string; qosClass: string };
  };
  Service: {
    metadata: Metadata;
    spec: {
      ports: { nodePort?: number }[];
      clusterIP?: string;
      type: string;
      externalName?: string;
      healthCheckNodePort?: number;
      clusterIPs?: string[];
      internalTrafficPolicy?: string;
    };
    status: object;
  };
  PersistentVolumeClaim: {
    metadata: Metadata;
    spec: {
      accessModes?: string[];
      resources: { requests: Record<string, { text: string }> };
      volumeName?: string;
      selector?: LabelSelector;
      storageClassName?: string;
      volumeMode?: string;
      dataSource?: Reference;
      dataSourceRef?: Reference;
      volumeAttributesClassName?: string;
    };
    status: { phase: string };
  };
}

export interface Messages extends Objects {
  Page: { entries: Entry[] };
  Envelope: { typeMeta: { apiVersion: string; kind: string }; raw?: Buffer };
}

/**
 * Each message in the result keeps its undeclared fields, and `encode` writes them back. So edit it in place: a copy
 * made by spreading has lost them. A field that is absent reads as its default, and `delete` makes it absent.
 */
export function decode<Name extends keyof Messages>(name: Name, bytes: Buffer): Messages[Name] {
  const reader = protobuf.Reader.create(bytes);
  reader.discardUnknown = false;
  return root.lookupType(name).decode(reader) as unknown as Messages[Name];
}

export function encode<Name extends keyof Messages>(name: Name, message: Messages[Name]): Buffer {
  return root.lookupType(name).encode(message).finish() as Buffer;
}
