CREATE TYPE "NodeView" AS ENUM ('used', 'nodeless', 'dedicated');
ALTER TABLE "Cluster" ADD "nodeView" "NodeView" NOT NULL DEFAULT 'used';
