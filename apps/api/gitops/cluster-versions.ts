import { putVersion } from '#libs/contract/versions';
import { specOf, type Handler } from './handler.ts';

export const clusterVersions: Handler = {
  async apply({ versions }, declaration) {
    const { metadata, status } = declaration;
    const isKnown = (await versions.list()).some(({ name, isOwned }) => name === metadata.name && isOwned);
    if (!isKnown || status?.appliedGeneration !== metadata.generation)
      await versions.put(metadata.name, specOf(putVersion, declaration), { byResource: true });
    return { isReady: true, reason: 'Offered', status: { appliedGeneration: metadata.generation } };
  },

  async remove({ versions, database }, { metadata: { name } }) {
    if (!(await database.versions.find(name))?.isOwned) return undefined;
    await database.versions.setPoolSize(name, 0);
    await versions.delete(name, true);
    return undefined;
  },
};
