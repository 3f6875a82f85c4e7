import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { describeError, UserError } from '#libs/runtime/errors';
import { fullName, type ClusterName } from '../cluster-name.ts';
import { EXIT, Failure } from '../exit-codes.ts';
import { withLock } from '../user-files.ts';
import { KubeconfigFile } from './kubeconfig-file.ts';
import { connectionIn, pluginFor } from './plugin.ts';
import type { Connection } from './tokens.ts';

/** A user that `connect` wrote. Its cluster, and at first its context, have the same name. */
interface Connected {
  file: KubeconfigFile;
  name: string;
  connection: Connection;
}

/** The files that kubectl reads. Of two that hold the same name, the earlier wins. */
function kubeconfigPaths(given: string | undefined): [string, ...string[]] {
  const listed = given ? [given] : (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  const [first = join(homedir(), '.kube', 'config'), ...others] = new Set(listed.map((path) => resolve(path)));
  return [first, ...others];
}

/** `change` also gets the file in which kubectl puts new entries: the first that exists. */
async function changeKubeconfigs<Result>(
  given: string | undefined,
  change: (files: KubeconfigFile[], main: KubeconfigFile) => Result,
): Promise<Result> {
  const paths = kubeconfigPaths(given);
  const mainPath = paths.find((path) => existsSync(path)) ?? paths[0];
  return withLock(mainPath, async () => {
    const main = await KubeconfigFile.read(mainPath);
    const files = await Promise.all(paths.map(async (path) => (path === mainPath ? main : KubeconfigFile.read(path))));
    const result = change(files, main);
    for (const file of files) await file.save();
    return result;
  }).catch((error: unknown) => {
    throw error instanceof UserError ? error : new UserError(`Cannot change ${mainPath}: ${describeError(error)}`);
  });
}

const connectedTo = (files: KubeconfigFile[], cluster: ClusterName): Connected[] =>
  files.flatMap((file) =>
    file.entries('user').flatMap(({ name, user }) => {
      const connection = connectionIn(user?.exec?.args);
      return connection && fullName(connection.cluster) === fullName(cluster) ? [{ file, name, connection }] : [];
    }),
  );

export interface NewContext {
  name: string;
  connection: Connection;
  /** The gateway's address and CA. */
  cluster: object;
  makeCurrent: boolean;
}

/** Resolves to the file that holds it, and to the connection that it replaces. */
export function addContext(
  given: string | undefined,
  { name, connection, cluster, makeCurrent }: NewContext,
): Promise<{ path: string; replaced?: Connection }> {
  return changeKubeconfigs(given, (files, main) => {
    const earlier = connectedTo(files, connection.cluster).find(
      (each) => each.name === name && each.connection.server === connection.server,
    );
    const taken = files.find(
      (file) => file.has('cluster', name) || file.has('user', name) || file.has('context', name),
    );
    if (taken && taken !== earlier?.file)
      throw new UserError(`${taken.path} uses the name "${name}" for something else. Choose another with --context.`);
    const file = earlier?.file ?? main;
    file.put('cluster', name, cluster);
    file.put('user', name, { exec: pluginFor(connection) });
    file.put('context', name, { cluster: name, user: name });
    if (makeCurrent) main.currentContext = name;
    return { path: file.path, replaced: earlier?.connection };
  });
}

function remove(files: KubeconfigFile[], { file, name }: Connected): void {
  // By what they refer to, since kubectl can rename a context.
  for (const { name: contextName, context } of file.entries('context')) {
    if (context?.user !== name || context.cluster !== name) continue;
    file.remove('context', contextName);
    // No other context takes its place: the next command would reach a cluster that nobody chose.
    for (const each of files) if (each.currentContext === contextName) each.currentContext = '';
  }
  const contexts = files.flatMap((each) => each.entries('context'));
  for (const section of ['cluster', 'user'] as const)
    if (!contexts.some(({ context }) => context?.[section] === name)) file.remove(section, name);
}

/** Resolves to those that it removed. */
export function removeContexts(
  given: string | undefined,
  cluster: ClusterName,
  only: { server?: string; name?: string },
): Promise<Connected[]> {
  return changeKubeconfigs(given, (files) => {
    const found = connectedTo(files, cluster).filter(
      ({ name, connection: { server } }) => name === (only.name ?? name) && server === (only.server ?? server),
    );
    const servers = [...new Set(found.map(({ connection }) => connection.server))];
    if (servers.length === 0)
      throw new Failure(
        EXIT.notFound,
        `There is no context of ${fullName(cluster)} in ${files.map(({ path }) => path).join(', ')}.`,
      );
    if (servers.length > 1)
      throw new Failure(EXIT.usage, `${fullName(cluster)} is connected at ${servers.join(' and ')}. Add --server.`);
    for (const each of found) remove(files, each);
    return found;
  });
}
