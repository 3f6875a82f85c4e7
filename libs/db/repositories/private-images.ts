import type { PrivateImage } from '../generated/client.ts';
import type { Connection } from '../postgres/connection.ts';

export type PrivateImageRecord = PrivateImage;

/** The repositories of images that pods have pulled with credentials. The id of each is its full name. */
export class PrivateImages {
  constructor(private readonly db: Connection) {}

  /** Those with these ids, or all. */
  load(ids?: string[]): Promise<PrivateImageRecord[]> {
    return this.db.prisma.privateImage.findMany({ where: { id: ids && { in: ids } } });
  }

  async add(id: string): Promise<void> {
    await this.db.prisma.privateImage.createMany({ data: { id }, skipDuplicates: true });
  }

  /** Its registry has let the tenant pull from it. */
  async admit(id: string, tenantId: string): Promise<void> {
    await this.db.prisma.privateImage.updateMany({
      where: { id, NOT: { tenantIds: { has: tenantId } } },
      data: { tenantIds: { push: tenantId } },
    });
  }
}
