import type { AddOn, AddOnContent } from '#libs/contract/add-ons';
import type { Connection } from '../postgres/connection.ts';

type Key = Pick<AddOn, 'name' | 'version'>;

export class AddOns {
  constructor(private readonly db: Connection) {}

  list(): Promise<AddOn[]> {
    return this.db.prisma.$queryRaw`
      SELECT name, version, CASE WHEN content ? 'chart' THEN 'chart' ELSE 'manifests' END AS type FROM "AddOn" ORDER BY name, version`;
  }

  async has({ name, version }: Key): Promise<boolean> {
    return (await this.db.prisma.addOn.count({ where: { name, version } })) > 0;
  }

  async contentOf({ name, version }: Key): Promise<AddOnContent | undefined> {
    const row = await this.db.prisma.addOn.findUnique({ where: { name_version: { name, version } } });
    return row?.content as AddOnContent | undefined;
  }

  /** Resolves to false, and changes nothing, if it exists. */
  async add({ name, version }: Key, content: AddOnContent): Promise<boolean> {
    return (
      (await this.db.prisma.addOn.createMany({ data: { name, version, content }, skipDuplicates: true })).count > 0
    );
  }

  /** Resolves to whether it existed. */
  async remove({ name, version }: Key): Promise<boolean> {
    return (await this.db.prisma.addOn.deleteMany({ where: { name, version } })).count > 0;
  }
}
