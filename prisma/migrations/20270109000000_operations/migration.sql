CREATE TABLE "Operation" (
  "id" TEXT PRIMARY KEY,
  "number" BIGSERIAL NOT NULL,
  "clusterId" TEXT NOT NULL REFERENCES "Cluster" ON DELETE CASCADE ON UPDATE CASCADE,
  "kind" TEXT NOT NULL,
  "state" TEXT NOT NULL DEFAULT 'Running',
  "step" TEXT NOT NULL,
  "attempts" INTEGER NOT NULL DEFAULT 0,
  "retryAt" TIMESTAMPTZ(3),
  "message" TEXT,
  "requestedBy" TEXT NOT NULL,
  "input" JSONB NOT NULL DEFAULT '{}',
  "progress" JSONB NOT NULL DEFAULT '{}',
  "snapshotId" TEXT,
  "safetySnapshotId" TEXT,
  "startedAt" TIMESTAMPTZ(3) NOT NULL,
  "endedAt" TIMESTAMPTZ(3)
);
CREATE INDEX "Operation_clusterId_number_idx" ON "Operation" ("clusterId", "number");
CREATE INDEX "Operation_running_idx" ON "Operation" ("clusterId") WHERE "state" = 'Running';
CREATE INDEX "Operation_exclusive_idx" ON "Operation" ("clusterId", "number") WHERE "kind" NOT IN ('snapshot', 'sleep');
CREATE UNIQUE INDEX "Operation_one_at_a_time" ON "Operation" ("clusterId") WHERE "state" = 'Running' AND "kind" <> 'snapshot';

-- Snapshots that were yet to be taken. One that an operation takes for itself has that operation's id.
INSERT INTO "Operation" ("id", "clusterId", "kind", "step", "requestedBy", "startedAt")
SELECT s."id", c."id", 'snapshot', 'Snapshot', 'unknown', s."createdAt"
FROM "Snapshot" s JOIN "Cluster" c ON c."id" = s."clusterId"
WHERE s."state" = 'Pending' AND c."deletedAt" IS NULL AND s."id" IS DISTINCT FROM c."operation" ->> 'id'
ORDER BY s."createdAt";

INSERT INTO "Operation" ("id", "clusterId", "kind", "state", "step", "message", "requestedBy", "input", "progress",
  "snapshotId", "safetySnapshotId", "startedAt", "endedAt")
SELECT o."id", c."id",
  CASE
    -- A failed upgrade that had begun to load its safety snapshot.
    WHEN o."type" = 'upgrade' AND o."state" = 'Running' AND o."step" NOT IN ('Snapshot', 'Upgrade', 'RollBack') THEN 'restore'
    WHEN o."type" = 'restore' AND o."snapshot" = c."fromSnapshot" THEN 'copy'
    ELSE o."type"
  END,
  CASE WHEN o."state" = 'Running' AND c."deletedAt" IS NOT NULL THEN 'Cancelled' ELSE o."state" END,
  -- A load with a failure behind it is of the safety snapshot.
  CASE WHEN o."state" = 'Running' AND o."step" = 'Load' AND o."failure" IS NOT NULL THEN 'RollBack' ELSE o."step" END,
  o."message", 'unknown',
  (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(c."operation") WHERE key IN ('target', 'discardData', 'overlapSeconds')),
  jsonb_strip_nulls(jsonb_build_object('failure', o."failure", 'isHalfLoaded',
    CASE WHEN o."state" = 'Running' AND o."step" NOT IN ('Start', 'ReissueTokens') THEN o."isHalfLoaded" END)),
  o."snapshot", o."safetySnapshot", o."startedAt", coalesce(o."endedAt", c."deletedAt")
FROM "Cluster" c, jsonb_to_record(c."operation") AS o("id" TEXT, "type" TEXT, "state" TEXT, "step" TEXT, "message" TEXT,
  "failure" TEXT, "isHalfLoaded" BOOLEAN, "snapshot" TEXT, "safetySnapshot" TEXT, "startedAt" TIMESTAMPTZ, "endedAt" TIMESTAMPTZ)
WHERE jsonb_typeof(c."operation") = 'object';

-- Clusters that were falling asleep.
INSERT INTO "Operation" ("id", "clusterId", "kind", "step", "requestedBy", "startedAt")
SELECT 's' || substr(md5(random()::text), 1, 9), "id", 'sleep', 'CheckWorkloads', 'unknown', now() FROM "Cluster"
WHERE "sleep" IS NOT NULL AND "deletedAt" IS NULL AND "conditions" -> 'ControlPlaneReady' ->> 'reason' IS DISTINCT FROM 'Asleep'
ON CONFLICT DO NOTHING;

DROP TRIGGER "note" ON "Cluster";
ALTER TABLE "Cluster" DROP "operation";
CREATE TRIGGER "note" AFTER INSERT OR DELETE OR UPDATE OF
  "tenantId", "name", "description", "labels", "quota", "versionName", "release", "source", "expiresAt",
  "deletionProtection", "snapshotPolicy", "owner", "keys", "network", "sleep", "sleepPolicy", "podsStoppedAt", "deletedAt"
  ON "Cluster" FOR EACH ROW EXECUTE FUNCTION "note_change"('cluster', 'id');
CREATE TRIGGER "note" AFTER INSERT OR UPDATE OF "state", "step" ON "Operation"
  FOR EACH ROW WHEN (NEW."kind" <> 'snapshot') EXECUTE FUNCTION "note_change"('cluster', 'clusterId');
INSERT INTO "UnrecordedChange" ("subject") SELECT DISTINCT 'cluster-' || "clusterId" FROM "Operation";

-- A cluster's record in memory holds its operations.
CREATE FUNCTION "announce_operation"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('vcm_changes', 'Cluster ' || NEW."clusterId");
  RETURN NULL;
END $$;
CREATE TRIGGER "announce" AFTER INSERT OR UPDATE ON "Operation" FOR EACH ROW EXECUTE FUNCTION "announce_operation"();

-- A cluster that has failed runs no control plane, so it is not metered as awake.
CREATE OR REPLACE FUNCTION "meter_awake"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_OP = 'DELETE' THEN
    UPDATE "Usage" SET "to" = greatest("from", now()) WHERE "clusterId" = OLD."id" AND "to" IS NULL;
  ELSIF NEW."deletedAt" IS NOT NULL OR NEW."conditions" -> 'ControlPlaneReady' ->> 'reason' IN ('Asleep', 'NoData') THEN
    UPDATE "Usage" SET "to" = greatest("from", now()) WHERE "uid" = NEW."id" AND "to" IS NULL;
  ELSE
    INSERT INTO "Usage" ("uid", "from", "tenantId", "tenant", "clusterId", "cluster", "awake")
    SELECT NEW."id", now(), "id", "name", NEW."id", NEW."name", 1 FROM "Tenant" WHERE "id" = NEW."tenantId"
    ON CONFLICT DO NOTHING;
  END IF;
  RETURN NULL;
END $$;

ALTER TABLE "Installation" ADD "usageSummedUntil" TIMESTAMPTZ(3);
CREATE INDEX "Usage_to_idx" ON "Usage" ("to");
