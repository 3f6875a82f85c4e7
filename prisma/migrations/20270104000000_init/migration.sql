CREATE TYPE "Role" AS ENUM ('admin', 'edit', 'view');

CREATE TABLE "Installation" (
  "id" TEXT PRIMARY KEY,
  "singleton" BOOLEAN NOT NULL DEFAULT true,
  "keys" TEXT NOT NULL,
  "superUid" TEXT,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE UNIQUE INDEX "Installation_singleton_key" ON "Installation" ("singleton");

CREATE TABLE "Tenant" (
  "id" TEXT PRIMARY KEY,
  "name" TEXT NOT NULL,
  "budget" JSONB NOT NULL DEFAULT '{}',
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE UNIQUE INDEX "Tenant_name_key" ON "Tenant" ("name");

CREATE TYPE "MemberKind" AS ENUM ('user', 'group');

CREATE TABLE "Member" (
  "id" TEXT PRIMARY KEY,
  "tenantId" TEXT REFERENCES "Tenant" ON DELETE CASCADE ON UPDATE CASCADE,
  "kind" "MemberKind" NOT NULL,
  "subject" TEXT NOT NULL,
  "role" "Role" NOT NULL,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE UNIQUE INDEX "Member_subject_kind_tenantId_key" ON "Member" ("subject", "kind", "tenantId");
CREATE UNIQUE INDEX "Member_administrator_key" ON "Member" ("subject", "kind") WHERE "tenantId" IS NULL;
CREATE INDEX "Member_tenantId_idx" ON "Member" ("tenantId");

CREATE TABLE "ApiKey" (
  "id" TEXT PRIMARY KEY,
  "tenantId" TEXT REFERENCES "Tenant" ON DELETE CASCADE ON UPDATE CASCADE,
  "name" TEXT NOT NULL,
  "role" "Role" NOT NULL,
  "hash" TEXT NOT NULL,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  "expiresAt" TIMESTAMPTZ(3),
  "memberId" TEXT REFERENCES "Member" ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX "ApiKey_memberId_idx" ON "ApiKey" ("memberId");
CREATE UNIQUE INDEX "ApiKey_hash_key" ON "ApiKey" ("hash");
CREATE INDEX "ApiKey_tenantId_idx" ON "ApiKey" ("tenantId");

CREATE TABLE "ClusterVersion" (
  "name" TEXT PRIMARY KEY,
  "release" TEXT NOT NULL,
  "isDefault" BOOLEAN NOT NULL DEFAULT false,
  "poolSize" INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE "Cluster" (
  "id" TEXT PRIMARY KEY,
  "tenantId" TEXT REFERENCES "Tenant" ON DELETE RESTRICT ON UPDATE CASCADE,
  "name" TEXT NOT NULL,
  "versionName" TEXT NOT NULL REFERENCES "ClusterVersion" ON DELETE RESTRICT ON UPDATE CASCADE,
  "description" TEXT NOT NULL DEFAULT '',
  "labels" JSONB NOT NULL DEFAULT '{}',
  "quota" JSONB NOT NULL DEFAULT '{}',
  "keys" TEXT NOT NULL,
  "network" JSONB,
  "endpoint" TEXT,
  "epoch" INTEGER NOT NULL DEFAULT 0,
  "conditions" JSONB NOT NULL DEFAULT '{}',
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  "sleep" JSONB,
  "sleepPolicy" JSONB NOT NULL DEFAULT '{}',
  "podsStoppedAt" TIMESTAMPTZ(3),
  "sleepObstacle" TEXT,
  "scheduleCheckedAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  "deletedAt" TIMESTAMPTZ(3)
);
CREATE UNIQUE INDEX "Cluster_tenantId_name_key" ON "Cluster" ("tenantId", "name");

CREATE TABLE "Credential" (
  "id" TEXT PRIMARY KEY,
  "clusterId" TEXT NOT NULL REFERENCES "Cluster" ON DELETE CASCADE ON UPDATE CASCADE,
  "hash" TEXT NOT NULL,
  "role" "Role" NOT NULL,
  "username" TEXT NOT NULL,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  "expiresAt" TIMESTAMPTZ(3) NOT NULL,
  "apiKeyId" TEXT REFERENCES "ApiKey" ON DELETE CASCADE ON UPDATE CASCADE,
  "memberId" TEXT REFERENCES "Member" ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX "Credential_apiKeyId_idx" ON "Credential" ("apiKeyId");
CREATE INDEX "Credential_memberId_idx" ON "Credential" ("memberId");
CREATE UNIQUE INDEX "Credential_hash_key" ON "Credential" ("hash");
CREATE INDEX "Credential_clusterId_idx" ON "Credential" ("clusterId");

CREATE TABLE "NamespaceMapping" (
  "clusterId" TEXT NOT NULL REFERENCES "Cluster" ON DELETE CASCADE ON UPDATE CASCADE,
  "name" TEXT NOT NULL,
  "superName" TEXT NOT NULL,
  PRIMARY KEY ("clusterId", "name")
);
CREATE UNIQUE INDEX "NamespaceMapping_superName_key" ON "NamespaceMapping" ("superName");

CREATE TABLE "ClusterUse" (
  "clusterId" TEXT PRIMARY KEY REFERENCES "Cluster" ON DELETE CASCADE ON UPDATE CASCADE,
  "used" JSONB NOT NULL DEFAULT '{}',
  "activeAt" TIMESTAMPTZ(3)
);

CREATE TABLE "AuditEvent" (
  "id" BIGSERIAL PRIMARY KEY,
  "at" TIMESTAMPTZ(3) NOT NULL,
  "source" TEXT NOT NULL,
  "actor" TEXT NOT NULL,
  "address" TEXT NOT NULL,
  "tenantId" TEXT,
  "tenant" TEXT,
  "cluster" TEXT,
  "action" TEXT NOT NULL,
  "path" TEXT NOT NULL,
  "status" INTEGER NOT NULL,
  "detail" TEXT
);
CREATE INDEX "AuditEvent_tenantId_id_idx" ON "AuditEvent" ("tenantId", "id");
CREATE INDEX "AuditEvent_at_idx" ON "AuditEvent" ("at");

-- Wakes whoever mirrors a table in memory.
CREATE FUNCTION "announce_change"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('vcm_changes', TG_TABLE_NAME || ' ' || COALESCE(NEW."id", OLD."id"));
  RETURN NULL;
END $$;

CREATE TRIGGER "announce" AFTER INSERT OR UPDATE OR DELETE ON "Cluster"
  FOR EACH ROW EXECUTE FUNCTION "announce_change"();
CREATE TRIGGER "announce" AFTER INSERT OR UPDATE OR DELETE ON "Credential"
  FOR EACH ROW EXECUTE FUNCTION "announce_change"();

-- A cluster's record in memory holds its tenant's budget.
CREATE FUNCTION "announce_clusters"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('vcm_changes', 'Cluster ' || "id") FROM "Cluster" WHERE "tenantId" = NEW."id";
  RETURN NULL;
END $$;

CREATE TRIGGER "announce" AFTER UPDATE ON "Tenant" FOR EACH ROW EXECUTE FUNCTION "announce_clusters"();

CREATE FUNCTION "announce_table"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('vcm_changes', TG_TABLE_NAME);
  RETURN NULL;
END $$;

CREATE TRIGGER "announce" AFTER INSERT OR UPDATE ON "ClusterVersion" EXECUTE FUNCTION "announce_table"();
