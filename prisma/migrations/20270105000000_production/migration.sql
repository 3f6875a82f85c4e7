ALTER TABLE "Installation" ADD "driver" TEXT NOT NULL DEFAULT 'process';

ALTER TABLE "Cluster"
  ADD "highAvailability" BOOLEAN NOT NULL DEFAULT false,
  ADD "certifiedUntil" TIMESTAMPTZ(3);

CREATE TABLE "HostClaim" (
  "entry" TEXT NOT NULL,
  "clusterId" TEXT NOT NULL,
  "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY ("entry", "clusterId")
);
