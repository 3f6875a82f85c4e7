import { putVersion } from '#libs/contract/versions';
import { specOf, type Door } from './handler.ts';

export const clusterVersions: Door = {
  async apply({ versions }, declaration) {
    const { metadata, status } = declaration;
    const isKnown = (await versions.list()).some(({ name, isOwned }) => name === metadata.name && isOwned);
    if (!isKnown || status?.appliedGeneration !== metadata.generation)
      await versions.put(metadata.name, specOf(putVersion, declaration), { byResource: true });
    return { isReady: true, reason: 'Offered', status: { appliedGeneration: metadata.generation } };
  },

  async remove({ versions, database }, { metadata: { name } }) {
    const { count } = await database.prisma.clusterVersion.updateMany({
      where: { name, isOwned: true },
      data: { poolSize: 0 },
    });
    if (count > 0) await versions.delete(name, true);
    return undefined;
  },
};
