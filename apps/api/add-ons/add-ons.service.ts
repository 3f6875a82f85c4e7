import { Injectable } from '@nestjs/common';
import { requireChart } from '#libs/add-ons/helm';
import { parseManifests } from '#libs/add-ons/manifests';
import type { AddOn, AddOnContent } from '#libs/contract/add-ons';
import { Database } from '#libs/db/database';
import { equivalent } from '#libs/domain/compare';
import { describeError } from '#libs/runtime/errors';
import { Problem } from '../http/problem.ts';
import { CATALOGUE_LOCK } from '../templates/templates.service.ts';

type Key = Pick<AddOn, 'name' | 'version'>;

async function requireReadable({ manifests, chart }: AddOnContent): Promise<void> {
  if (chart?.archive) {
    await requireChart(chart.archive).catch((error: unknown) => {
      throw Problem.inField(
        400,
        'chart.archive',
        `Give a chart as "helm package" writes it. ${describeError(error).slice(0, 300)}`,
      );
    });
  }
  try {
    if (manifests && parseManifests(manifests).length === 0) throw new Error('it has no object');
  } catch (error) {
    throw Problem.inField(400, 'manifests', `${describeError(error).split('\n')[0]}`);
  }
}

@Injectable()
export class AddOnsService {
  constructor(private readonly database: Database) {}

  list(): Promise<AddOn[]> {
    return this.database.addOns.list();
  }

  /** Resolves to whether it is new. */
  async put(key: Key, content: AddOnContent): Promise<boolean> {
    await requireReadable(content);
    if (await this.database.addOns.add(key, content)) return true;
    if (equivalent(await this.database.addOns.contentOf(key), content)) return false;
    throw new Problem(409, `${key.name} ${key.version} exists with other contents. Give these a new version.`);
  }

  delete(key: Key): Promise<void> {
    return this.database.oneAtATime(CATALOGUE_LOCK, async ({ templates, addOns }) => {
      const [user] = await templates.naming(key);
      if (user) throw new Problem(409, `The template "${user.name}" names it. Change that first.`);
      if (!(await addOns.remove(key))) throw new Problem(404, `There is no add-on ${key.name} ${key.version}.`);
    });
  }
}
