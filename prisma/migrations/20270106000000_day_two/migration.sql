ALTER TABLE "Installation" ADD "prices" JSONB;

ALTER TABLE "ClusterVersion" ADD "source" TEXT, ADD "isOwned" BOOLEAN NOT NULL DEFAULT false;

CREATE TABLE "Template" (
  "name" TEXT PRIMARY KEY,
  "tenants" TEXT[] NOT NULL,
  "spec" JSONB NOT NULL
);

CREATE TABLE "AddOn" (
  "name" TEXT NOT NULL,
  "version" TEXT NOT NULL,
  "content" JSONB NOT NULL,
  PRIMARY KEY ("name", "version")
);

ALTER TABLE "Tenant"
  ADD "templateName" TEXT REFERENCES "Template" ON DELETE RESTRICT ON UPDATE CASCADE,
  ADD "namespaces" TEXT[] NOT NULL DEFAULT '{}';

ALTER TABLE "Cluster"
  ADD "release" TEXT,
  ADD "source" TEXT,
  ADD "operation" JSONB,
  ADD "expiresAt" TIMESTAMPTZ(3),
  ADD "deletionProtection" BOOLEAN NOT NULL DEFAULT false,
  ADD "snapshotPolicy" JSONB,
  ADD "snapshotCheckedAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  ADD "templateName" TEXT REFERENCES "Template" ON DELETE RESTRICT ON UPDATE CASCADE,
  ADD "addOns" JSONB NOT NULL DEFAULT '{}',
  ADD "owner" TEXT;
UPDATE "Cluster" SET "release" = (SELECT "release" FROM "ClusterVersion" WHERE "name" = "Cluster"."versionName");
ALTER TABLE "Cluster" ALTER "release" SET NOT NULL;

CREATE FUNCTION "announce_template"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('vcm_changes', 'Cluster ' || "id") FROM "Cluster" WHERE "templateName" = NEW."name";
  RETURN NULL;
END $$;
CREATE TRIGGER "announce" AFTER UPDATE ON "Template" FOR EACH ROW EXECUTE FUNCTION "announce_template"();

CREATE TYPE "SnapshotState" AS ENUM ('Pending', 'Ready', 'Failed', 'Deleting');
CREATE TYPE "SnapshotReason" AS ENUM ('manual', 'schedule', 'upgrade', 'restore');
CREATE TABLE "Snapshot" (
  "id" TEXT PRIMARY KEY,
  "tenantId" TEXT NOT NULL,
  "clusterId" TEXT NOT NULL,
  "clusterName" TEXT NOT NULL,
  "reason" "SnapshotReason" NOT NULL,
  "state" "SnapshotState" NOT NULL DEFAULT 'Pending',
  "message" TEXT,
  "origin" JSONB NOT NULL,
  "store" TEXT,
  "checksum" TEXT,
  "bytes" DOUBLE PRECISION,
  "objects" INTEGER,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  "expiresAt" TIMESTAMPTZ(3)
);
CREATE INDEX "Snapshot_tenantId_idx" ON "Snapshot" ("tenantId");
CREATE INDEX "Snapshot_clusterId_idx" ON "Snapshot" ("clusterId");
CREATE TRIGGER "announce" AFTER INSERT OR UPDATE OR DELETE ON "Snapshot"
  FOR EACH ROW EXECUTE FUNCTION "announce_change"();

CREATE TABLE "SnapshotPart" (
  "snapshotId" TEXT NOT NULL,
  "index" INTEGER NOT NULL,
  "text" TEXT NOT NULL,
  PRIMARY KEY ("snapshotId", "index")
);

CREATE TABLE "Usage" (
  "id" BIGSERIAL PRIMARY KEY,
  "uid" TEXT NOT NULL,
  "from" TIMESTAMPTZ(3) NOT NULL,
  "to" TIMESTAMPTZ(3),
  "tenantId" TEXT NOT NULL,
  "tenant" TEXT NOT NULL,
  "clusterId" TEXT NOT NULL,
  "cluster" TEXT NOT NULL,
  "namespace" TEXT NOT NULL DEFAULT '',
  "cpu" DOUBLE PRECISION NOT NULL DEFAULT 0,
  "memory" DOUBLE PRECISION NOT NULL DEFAULT 0,
  "gpus" DOUBLE PRECISION NOT NULL DEFAULT 0,
  "storage" DOUBLE PRECISION NOT NULL DEFAULT 0,
  "awake" DOUBLE PRECISION NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX "Usage_uid_from_to_key" ON "Usage" ("uid", "from", "to");
CREATE UNIQUE INDEX "Usage_open_key" ON "Usage" ("uid") WHERE "to" IS NULL;
CREATE INDEX "Usage_open_idx" ON "Usage" ("clusterId") WHERE "to" IS NULL;
CREATE INDEX "Usage_tenantId_to_idx" ON "Usage" ("tenantId", "to");

-- In the transaction that changes a cluster, so that no hour awake is lost or counted twice.
CREATE FUNCTION "meter_awake"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_OP = 'DELETE' THEN
    UPDATE "Usage" SET "to" = greatest("from", now()) WHERE "clusterId" = OLD."id" AND "to" IS NULL;
  ELSIF NEW."deletedAt" IS NOT NULL OR NEW."conditions" -> 'ControlPlaneReady' ->> 'reason' = 'Asleep' THEN
    UPDATE "Usage" SET "to" = greatest("from", now()) WHERE "uid" = NEW."id" AND "to" IS NULL;
  ELSE
    INSERT INTO "Usage" ("uid", "from", "tenantId", "tenant", "clusterId", "cluster", "awake")
    SELECT NEW."id", now(), "id", "name", NEW."id", NEW."name", 1 FROM "Tenant" WHERE "id" = NEW."tenantId"
    ON CONFLICT DO NOTHING;
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER "meter" AFTER INSERT OR DELETE OR UPDATE OF "tenantId", "deletedAt", "conditions" ON "Cluster"
  FOR EACH ROW EXECUTE FUNCTION "meter_awake"();
UPDATE "Cluster" SET "conditions" = "conditions";
