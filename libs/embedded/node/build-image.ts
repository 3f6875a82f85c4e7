import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { chmod, cp, mkdir, mkdtempDisposable, rename, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { writeFiles } from '#libs/runtime/files';
import { run } from '#libs/runtime/run';

export interface ImageSpec {
  name: string;
  command: string[];
  /** Programs to add, by their paths or their names on the PATH, besides busybox. */
  programs?: string[];
  /** More of the image's configuration, such as its Entrypoint or User. */
  config?: object;
  /** Files and directories to copy, by their paths in the image. */
  files?: Record<string, string>;
}

/** Copies a program and the libraries that it loads. */
async function addProgram(root: string, name: string): Promise<void> {
  const path = (await run(['sh', '-c', 'readlink -f "$(command -v "$0")"', name])).trim();
  await cp(path, join(root, 'bin', basename(name)));
  // A static program has none, which ldd reports as a failure.
  const libraries = await run(['ldd', path]).catch(() => '');
  for (const [, arrow, library = ''] of libraries.matchAll(/(=> )?(\/\S+) \(/g)) {
    await cp(library, arrow ? join(root, 'lib', basename(library)) : join(root, library), { dereference: true });
  }
}

async function writeRoot(root: string, { programs = [], files = {} }: ImageSpec): Promise<void> {
  for (const dir of ['bin', 'lib', 'tmp', 'etc']) await mkdir(join(root, dir), { recursive: true });
  for (const program of ['busybox', ...programs]) await addProgram(root, program);
  const applets = (await run(['busybox', '--list'])).trim().split('\n');
  const added = ['busybox', ...programs].map((program) => basename(program));
  for (const applet of applets.filter((each) => !added.includes(each))) {
    await symlink('busybox', join(root, 'bin', applet));
  }
  for (const [path, source] of Object.entries(files)) await cp(source, join(root, path), { recursive: true });
  await writeFiles(join(root, 'etc'), {
    'nsswitch.conf': 'hosts: files dns\n',
    passwd: 'root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n',
  });
  await run(['chmod', '-R', 'a+rX', root]);
  await chmod(join(root, 'tmp'), 0o1777);
}

/** Writes an image archive of this machine's own programs. */
export async function buildImage(archive: string, spec: ImageSpec): Promise<void> {
  const { name, command } = spec;
  await using work = await mkdtempDisposable(join(dirname(archive), 'image-'));
  const cwd = work.path;
  await writeRoot(join(cwd, 'root'), spec);
  await run(['tar', '--create', '--file=layer.tar', '--directory=root', '.'], { cwd });
  const layerHash = createHash('sha256');
  await pipeline(createReadStream(join(cwd, 'layer.tar')), layerHash);
  const config = {
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    os: 'linux',
    config: { Env: ['PATH=/bin'], Cmd: command, ...spec.config },
    rootfs: { type: 'layers', diff_ids: [`sha256:${layerHash.digest('hex')}`] },
  };
  await writeFiles(cwd, {
    'config.json': JSON.stringify(config),
    'manifest.json': JSON.stringify([{ Config: 'config.json', RepoTags: [name], Layers: ['layer.tar'] }]),
  });
  await run(['tar', '--create', '--file=image.tar', 'layer.tar', 'config.json', 'manifest.json'], { cwd });
  await rename(join(cwd, 'image.tar'), archive);
}
