import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { ROOT } from '#setup/root';
import { output } from '../support/command.ts';
import { Instance } from '../support/instance.ts';
import { pod } from '../support/manifests.ts';

const { name, dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

class Installed extends Instance {
  readonly home = join(this.dir, 'node_modules', name);

  command(args) {
    return [process.execPath, join(this.home, 'bin', 'vcm.js'), ...args];
  }
}

const vcm = new Installed();
let files;

// Tests reach no registry, so the declared dependencies, and no others, are linked from the checkout.
beforeAll(async () => {
  const pack = ['npm', 'pack', '--ignore-scripts', '--offline', '--pack-destination', vcm.dir];
  const archive = join(vcm.dir, (await output(pack, { cwd: ROOT })).split('\n').at(-1));
  mkdirSync(vcm.home, { recursive: true });
  files = (await output(['tar', '-xvf', archive, '--strip-components=1', '-C', vcm.home])).split('\n');
  for (const dependency of Object.keys(dependencies)) {
    const link = join(vcm.dir, 'node_modules', dependency);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules', dependency), link);
  }
  await (await vcm.start()).loadToolbox();
});
afterAll(() => vcm.dispose());

test('the package holds no source, test or map', () => {
  expect(files.filter((file) => /(?<!\.d)\.tsx?$|\.map$|\.spec\.|^package\/(test|docs|deploy)\//.test(file))).toEqual(
    [],
  );
});

test("unpacked elsewhere , it runs a tenant's pod and serves the console", async () => {
  const dev = await vcm.createCluster('team', 'dev');
  await dev.start(pod('web'));
  expect(await dev.sh('web', 'hostname')).toBe('web');
  expect((await vcm.cli(['get', 'clusters', '-o', 'name'])).stdout).toContain('team/dev');
  expect(await (await fetch(vcm.url)).text()).toContain('<script');
});

test('a program imports the typed client from it', async () => {
  const program = join(vcm.dir, 'list.mts');
  writeFileSync(
    program,
    `import { createClient } from '${name}/client';
     const { data } = await createClient({ url: '${vcm.url}', token: '${vcm.adminKey}' }).GET('/v1/tenants');
     const names: string[] | undefined = data?.items.map((tenant) => tenant.name);
     console.log(names?.join());`,
  );
  const compile = [join(ROOT, 'node_modules', '.bin', 'tsc'), '--strict', '--skipLibCheck', '--module', 'nodenext'];
  await output([...compile, program], { cwd: vcm.dir });
  expect(await output([process.execPath, join(vcm.dir, 'list.mjs')])).toBe('team');
});
