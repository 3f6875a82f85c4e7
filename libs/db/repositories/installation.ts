import type { Prices } from '#libs/contract/metering';
import { newId } from '#libs/domain/tokens';
import { createAuthority, isNearItsEnd, renewAuthority, type KeyPair } from '#libs/pki/certificates';
import { UserError } from '#libs/runtime/errors';
import { Prisma } from '../generated/client.ts';
import { nowIn, type Connection } from '../postgres/connection.ts';

export interface InstallationKeys {
  /** Signs the gateway's certificate. Every kubeconfig trusts it. */
  gatewayCa: KeyPair;
  /** Signs the agent's certificate, and the one by which it knows each API server. No tenant can obtain one. */
  agentCa: KeyPair;
}

/** What never changes while a process runs. */
export interface Installation {
  id: string;
  keys: InstallationKeys;
}

export interface InstallationState {
  /** The uid of kube-system in the super cluster that the virtual clusters belong to. */
  superUid: string | null;
  driver: string;
  prices: Prices | null;
  appliedPrices: string[];
  /** What the last probe of the super cluster's network has found. It has no fault if tenants are kept apart. */
  isolation: { fault?: string; at: string } | null;
  /** When the database was last found to be an older copy. */
  wentBackAt: Date | null;
}

/** The one row of the installation. */
export class InstallationRow {
  constructor(private readonly db: Connection) {}

  /** Makes it if there is none, and renews its CAs if they near their end. */
  async open(): Promise<Installation> {
    const { prisma, cipher } = this.db;
    const made = { gatewayCa: await createAuthority('vcm-gateway-ca'), agentCa: await createAuthority('vcm-agent-ca') };
    const madeId = newId();
    await prisma.installation.createMany({
      data: { id: madeId, keys: cipher.encrypt(madeId, made) },
      skipDuplicates: true,
    });
    const { id, keys: encrypted } = await prisma.installation.findFirstOrThrow();
    let keys: InstallationKeys;
    try {
      keys = cipher.decrypt(id, encrypted);
    } catch {
      throw new UserError(
        'The database was encrypted with another key. Use the data directory or the VCM_ENCRYPTION_KEY that it was made with.',
      );
    }
    if (!isNearItsEnd(keys.gatewayCa)) return { id, keys };
    const renewed = { gatewayCa: await renewAuthority(keys.gatewayCa), agentCa: await renewAuthority(keys.agentCa) };
    await this.update({ keys: cipher.encrypt(id, renewed) });
    return { id, keys: renewed };
  }

  async read(): Promise<InstallationState> {
    const select = {
      superUid: true,
      driver: true,
      prices: true,
      appliedPrices: true,
      isolation: true,
      wentBackAt: true,
    };
    return (await this.db.prisma.installation.findFirstOrThrow({ select })) as InstallationState;
  }

  setSuperCluster(superUid: string | null): Promise<void> {
    return this.update({ superUid, isolation: Prisma.DbNull });
  }

  setDriver(driver: string): Promise<void> {
    return this.update({ driver });
  }

  setPrices(prices: Prices | null, appliedPrices?: string[]): Promise<void> {
    return this.update({ prices: prices ?? Prisma.DbNull, appliedPrices });
  }

  setIsolation(fault: string | undefined): Promise<void> {
    return this.update({ isolation: { fault, at: nowIn(this.db).toISOString() } });
  }

  forgetIsolation(): Promise<void> {
    return this.update({ isolation: Prisma.DbNull });
  }

  private async update(data: Prisma.InstallationUpdateManyMutationInput): Promise<void> {
    await this.db.prisma.installation.updateMany({ data });
  }
}
