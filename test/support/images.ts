import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { buildImage } from '#libs/embedded/node/build-image';
import { COREDNS, ETCD, kubernetesServer, programPath } from '#setup/programs';
import { ROOT } from '#setup/root';
import { output } from './command.ts';
import { collectsLess, lessGcInImage, pathWithoutLessGc } from './less-gc.ts';

const REGISTRY = 'vcm.test';
const CACHE = join(ROOT, 'node_modules', '.cache', collectsLess() ? 'images-less-gc' : 'images');
const tuningOf = (program) => (collectsLess() ? lessGcInImage(program) : {});

export const VCM_IMAGE = { repository: `${REGISTRY}/vcm`, tag: 'test' };
export const CONTROL_PLANE = {
  registry: REGISTRY,
  etcdImage: `etcd:${ETCD.version}`,
  corednsImage: `coredns:${COREDNS.version}`,
};

async function archiveOf(spec, changedAt = 0) {
  const archive = join(CACHE, `${spec.name.replace(/\W/g, '-')}.tar`);
  mkdirSync(CACHE, { recursive: true });
  if (!existsSync(archive) || statSync(archive).mtimeMs < changedAt)
    await buildImage(archive, { command: [], ...spec });
  return archive;
}

/** Stand-ins for the official images, from this machine's programs. As in those, CoreDNS alone is an entry point. */
export function controlPlaneArchives(...releases) {
  const servers = releases.flatMap((release) =>
    ['kube-apiserver', 'kube-controller-manager'].map((name) => ({
      name: `${REGISTRY}/${name}:v${release}`,
      programs: [programPath(kubernetesServer(release), name)],
      ...tuningOf(name),
    })),
  );
  const etcd = {
    name: `${REGISTRY}/${CONTROL_PLANE.etcdImage}`,
    programs: [programPath(ETCD, 'etcd')],
    ...tuningOf('etcd'),
  };
  const coredns = {
    name: `${REGISTRY}/${CONTROL_PLANE.corednsImage}`,
    programs: [programPath(COREDNS, 'coredns')],
    config: { Entrypoint: ['/bin/coredns'] },
  };
  return Promise.all([...servers, etcd, coredns].map((spec) => archiveOf(spec)));
}

/** What the last stage of the Dockerfile copies, with its user and its entry point, on this machine's Node. */
export async function vcmArchive() {
  const setpriv = await output(['sh', '-c', 'command -v setpriv'], { env: { PATH: pathWithoutLessGc() } });
  const dockerfile = readFileSync(join(ROOT, 'deploy', 'Dockerfile'), 'utf8');
  const { packages } = JSON.parse(readFileSync(join(ROOT, 'package-lock.json'), 'utf8'));
  const kept = Object.keys(packages).filter(
    (path) => path && !['dev', 'optional', 'devOptional'].some((flag) => packages[path][flag]),
  );
  const paths = dockerfile
    .match(/(?<=^COPY --from=build \/app\/)\S+/gm)
    .flatMap((path) => (path === 'node_modules' ? kept : path));
  return archiveOf(
    {
      name: `${VCM_IMAGE.repository}:${VCM_IMAGE.tag}`,
      programs: ['node', 'helm', setpriv],
      files: Object.fromEntries(paths.map((path) => [`app/${path}`, join(ROOT, path)])),
      config: {
        User: /^USER (.*)/m.exec(dockerfile)[1],
        Entrypoint: JSON.parse(/^ENTRYPOINT (.*)/m.exec(dockerfile)[1]),
      },
    },
    statSync(join(ROOT, 'dist', '.vcm-stamp')).mtimeMs,
  );
}
