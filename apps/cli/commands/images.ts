import type { Command } from 'commander';
import { loadImage, nodeDirIn } from '#libs/embedded/node/images';
import { dataDirOption } from '../api-client.ts';
import { findDataDir, layoutOf } from '../local-instance.ts';

export function addImageCommands(program: Command): void {
  program
    .command('image')
    .description("the embedded node's images")
    .command('load <file.tar>')
    .description('load an archive, as docker save writes it, into the embedded node')
    .addOption(dataDirOption())
    .action(async (archive: string, { dataDir }: { dataDir?: string }) => {
      const nodeDir = nodeDirIn(layoutOf(await findDataDir(dataDir)).superCluster);
      for (const name of await loadImage(nodeDir, archive)) console.log(`Loaded ${name}`);
    });
}
