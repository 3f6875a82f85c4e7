import type { Connection } from '../postgres/connection.ts';
import { AddOns } from './add-ons.ts';
import { AuditEvents } from './audit-events.ts';
import { ClusterUse } from './cluster-use.ts';
import { Clusters } from './clusters/clusters.ts';
import { ClusterCreation } from './clusters/creation.ts';
import { Operations } from './clusters/operations.ts';
import { ClusterRequests } from './clusters/requests.ts';
import { ClusterStatus } from './clusters/status.ts';
import { Credentials } from './credentials.ts';
import { HostClaims } from './host-claims.ts';
import { InstallationRow } from './installation.ts';
import { Keys } from './keys.ts';
import { Members } from './members.ts';
import { Namespaces } from './namespaces.ts';
import { PrivateImages } from './private-images.ts';
import { Recovery } from './recovery/recovery.ts';
import { SnapshotParts } from './snapshot-parts.ts';
import { Snapshots } from './snapshots.ts';
import { Templates } from './templates.ts';
import { Tenants } from './tenants.ts';
import { Usage } from './usage.ts';
import { Versions } from './versions.ts';

/** The only way to Postgres. */
export class Repositories {
  readonly addOns: AddOns;
  readonly auditEvents: AuditEvents;
  readonly clusters: Clusters;
  readonly clusterCreation: ClusterCreation;
  readonly clusterRequests: ClusterRequests;
  readonly clusterStatus: ClusterStatus;
  readonly clusterUse: ClusterUse;
  readonly credentials: Credentials;
  readonly hostClaims: HostClaims;
  readonly installationRow: InstallationRow;
  readonly keys: Keys;
  readonly members: Members;
  readonly namespaces: Namespaces;
  readonly operations: Operations;
  readonly privateImages: PrivateImages;
  readonly recovery: Recovery;
  readonly snapshots: Snapshots;
  readonly snapshotParts: SnapshotParts;
  readonly templates: Templates;
  readonly tenants: Tenants;
  readonly usage: Usage;
  readonly versions: Versions;

  constructor(db: Connection) {
    this.addOns = new AddOns(db);
    this.auditEvents = new AuditEvents(db);
    this.clusters = new Clusters(db);
    this.clusterCreation = new ClusterCreation(db);
    this.clusterRequests = new ClusterRequests(db);
    this.clusterStatus = new ClusterStatus(db);
    this.clusterUse = new ClusterUse(db);
    this.credentials = new Credentials(db);
    this.hostClaims = new HostClaims(db);
    this.installationRow = new InstallationRow(db);
    this.keys = new Keys(db);
    this.members = new Members(db);
    this.namespaces = new Namespaces(db);
    this.operations = new Operations(db);
    this.privateImages = new PrivateImages(db);
    this.recovery = new Recovery(db);
    this.snapshots = new Snapshots(db);
    this.snapshotParts = new SnapshotParts(db);
    this.templates = new Templates(db);
    this.tenants = new Tenants(db);
    this.usage = new Usage(db);
    this.versions = new Versions(db);
  }
}
