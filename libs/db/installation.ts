import { createAuthority, isNearItsEnd, renewAuthority, type KeyPair } from '#libs/pki/certificates';
import { UserError } from '#libs/runtime/errors';
import { Prisma, type PrismaClient } from './generated/client.ts';
import type { Cipher } from '#libs/pki/cipher';
import { newId } from '#libs/domain/tokens';

export interface InstallationKeys {
  /** Signs the gateway's certificate. Every kubeconfig trusts it. */
  gatewayCa: KeyPair;
  /** Signs the agent's certificate, and the one by which it knows each API server. No tenant can obtain one. */
  agentCa: KeyPair;
}

export interface Installation {
  id: string;
  keys: InstallationKeys;
}

async function newInstallation(cipher: Cipher): Promise<{ id: string; keys: string }> {
  const id = newId();
  const keys = { gatewayCa: await createAuthority('vcm-gateway-ca'), agentCa: await createAuthority('vcm-agent-ca') };
  return { id, keys: cipher.encrypt(id, keys) };
}

export async function openInstallation(prisma: PrismaClient, cipher: Cipher): Promise<Installation> {
  await prisma.installation.createMany({ data: await newInstallation(cipher), skipDuplicates: true });
  const { id, keys } = await prisma.installation.findFirstOrThrow();
  let opened: InstallationKeys;
  try {
    opened = cipher.decrypt(id, keys);
  } catch {
    throw new UserError(
      'The database was encrypted with another key. Use the data directory or the VCM_ENCRYPTION_KEY that it was made with.',
    );
  }
  if (!isNearItsEnd(opened.gatewayCa)) return { id, keys: opened };
  const renewed = { gatewayCa: await renewAuthority(opened.gatewayCa), agentCa: await renewAuthority(opened.agentCa) };
  await prisma.installation.update({ where: { id }, data: { keys: cipher.encrypt(id, renewed) } });
  return { id, keys: renewed };
}

/** For a change that no cluster would survive. Those in the pool are made anew. */
export async function requireNoClusters({ cluster }: PrismaClient, otherwise: string): Promise<void> {
  if ((await cluster.count({ where: { tenantId: { not: null } } })) > 0) throw new UserError(otherwise);
  await cluster.updateMany({ where: { tenantId: null }, data: { deletedAt: new Date() } });
}

/** Service addresses, pods and volumes belong to one super cluster, so only an empty installation may change it. */
export async function requireSameSuperCluster(prisma: PrismaClient, uid: string | null): Promise<void> {
  const { superUid } = await prisma.installation.findFirstOrThrow();
  if (superUid === uid) return;
  if (superUid) {
    await requireNoClusters(
      prisma,
      'The virtual clusters in this database run on another super cluster. Give the --super-kubeconfig that they were made with, if any, or a new --data-dir.',
    );
  }
  await prisma.installation.updateMany({ data: { superUid: uid, isolation: Prisma.DbNull } });
}

/** A control plane's data is in a directory or in a volume, and does not move. */
export async function requireSameDriver(prisma: PrismaClient, wanted: string): Promise<void> {
  const { driver } = await prisma.installation.findFirstOrThrow();
  if (driver === wanted) return;
  await requireNoClusters(
    prisma,
    `The virtual clusters in this database are run by the ${driver} driver, not ${wanted}.`,
  );
  await prisma.installation.updateMany({ data: { driver: wanted } });
}
