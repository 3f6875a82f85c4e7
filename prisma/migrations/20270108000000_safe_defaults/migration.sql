CREATE INDEX "Member_address_idx" ON "Member" (lower("subject" COLLATE "C"));

ALTER TABLE "Tenant" ADD "applied" TEXT[] DEFAULT '{}';
ALTER TABLE "Template" ADD "applied" TEXT[] DEFAULT '{}';
ALTER TABLE "ClusterVersion" ADD "applied" TEXT[] DEFAULT '{}';
ALTER TABLE "Cluster" ADD "applied" TEXT[] DEFAULT '{}', ADD "fromSnapshot" TEXT, ADD "snapshotFailure" JSONB;
ALTER TABLE "Installation"
  ADD "appliedPrices" TEXT[] DEFAULT '{}',
  ADD "isolation" JSONB,
  ADD "revokedTokens" TEXT[] DEFAULT '{}',
  ADD "checkpoint" INTEGER NOT NULL DEFAULT 0,
  ADD "checkedTable" TEXT,
  ADD "wentBackAt" TIMESTAMPTZ(3);

-- A cluster that was made from a snapshot has had an operation, which a later one may have replaced.
UPDATE "Cluster" c SET "fromSnapshot" = coalesce(
  (SELECT s."id" FROM "Snapshot" s WHERE s."id" = c."operation" ->> 'snapshot' AND s."clusterId" <> c."id"), '')
WHERE "operation" IS NOT NULL;

-- A failed upgrade that was about to rewind its data.
UPDATE "Cluster" SET "operation" = ("operation" - 'snapshot') || '{"step": "RollBack"}'
WHERE "operation" @> '{"type": "upgrade", "state": "Running"}' AND "operation" ->> 'step' IN ('Stop', 'SafetySnapshot');

CREATE TABLE "PrivateImage" ("id" TEXT PRIMARY KEY, "tenantIds" TEXT[] DEFAULT '{}');
CREATE TRIGGER "announce" AFTER INSERT OR UPDATE OR DELETE ON "PrivateImage"
  FOR EACH ROW EXECUTE FUNCTION "announce_change"();

CREATE TABLE "UnrecordedChange" ("id" BIGSERIAL PRIMARY KEY, "subject" TEXT NOT NULL);
CREATE TRIGGER "announce" AFTER INSERT ON "UnrecordedChange" EXECUTE FUNCTION "announce_table"();

-- Its arguments: the kind of record that the row is part of, and the column with that record's id.
CREATE FUNCTION "note_change"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO "UnrecordedChange" ("subject")
  VALUES (coalesce(TG_ARGV[0] || '-' || (coalesce(to_jsonb(NEW), to_jsonb(OLD)) ->> TG_ARGV[1]), 'platform'));
  RETURN NULL;
END $$;

CREATE TRIGGER "note" AFTER INSERT OR UPDATE OR DELETE ON "Tenant"
  FOR EACH ROW EXECUTE FUNCTION "note_change"('tenant', 'id');
CREATE TRIGGER "note" AFTER INSERT OR UPDATE OR DELETE ON "ApiKey"
  FOR EACH ROW EXECUTE FUNCTION "note_change"('tenant', 'tenantId');
CREATE TRIGGER "note" AFTER INSERT OR UPDATE OR DELETE ON "Member"
  FOR EACH ROW EXECUTE FUNCTION "note_change"('tenant', 'tenantId');
CREATE TRIGGER "note" AFTER INSERT OR DELETE ON "Credential"
  FOR EACH ROW EXECUTE FUNCTION "note_change"('cluster', 'clusterId');
CREATE TRIGGER "note" AFTER UPDATE OF "state", "expiresAt" OR DELETE ON "Snapshot"
  FOR EACH ROW EXECUTE FUNCTION "note_change"('snapshot', 'id');
CREATE TRIGGER "note" AFTER INSERT OR DELETE OR UPDATE OF
  "tenantId", "name", "description", "labels", "quota", "versionName", "release", "source", "operation", "expiresAt",
  "deletionProtection", "snapshotPolicy", "owner", "keys", "network", "sleep", "sleepPolicy", "podsStoppedAt", "deletedAt"
  ON "Cluster" FOR EACH ROW EXECUTE FUNCTION "note_change"('cluster', 'id');
