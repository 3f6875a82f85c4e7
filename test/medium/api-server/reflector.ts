import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { Reflector } from '#libs/kube/reflector';
import { CONFIG_MAPS, SECRETS } from '#libs/kube/resources';
import { ManualClock } from '../manual-clock.ts';
import { Link } from './link.ts';
import { soon } from './soon.ts';

const LONGEST_BACKOFF_MS = 3000;

export const describeReflector = (server) =>
  describe('Reflector', () => {
    let [count, namespace, link, clock, errors, opened] = [0];

    beforeEach(async () => {
      namespace = await server.createNamespace(`reflector-${count++}`);
      [link, clock, errors] = [await Link.to(server), new ManualClock(), []];
      opened = jest.spyOn(link.client, 'open');
    });
    afterEach(() => link[Symbol.asyncDispose]());

    const put = (name, value = 'MQ==', resource = CONFIG_MAPS) =>
      server.client.apply(resource, { metadata: { name, namespace }, data: { value } });
    const remove = (name, resource = CONFIG_MAPS) => server.client.delete(resource, { name, namespace });
    const namesIn = (reflector) =>
      [...reflector.values()].map(({ metadata }) => metadata.name).sort((one, other) => one.localeCompare(other));
    const lists = () => opened.mock.calls.filter(([, , { query }]) => !query.watch).length;
    const watches = () => opened.mock.calls.length - lists();

    /** Resolves once its watch is open. `changes` then collects what its listeners hear. */
    async function reflect(options, resource = CONFIG_MAPS) {
      const onError = (error) => errors.push(error);
      const reflector = new Reflector(link.client, resource, { namespace, clock, onError, ...options });
      await soon(() => expect(watches()).toBe(1));
      await opened.mock.results.at(-1).value;
      reflector.changes = [];
      reflector.onChange(({ metadata }, { current, previous }) =>
        reflector.changes.push(`${current ? (previous ? 'changed' : 'added') : 'deleted'} ${metadata.name}`),
      );
      return reflector;
    }

    async function cutOff(reflector) {
      link.cut();
      await soon(() => expect(reflector.failure).toBeDefined());
    }

    /** Lets its backoff pass as often as it takes. */
    const expectRecovery = (reflector, names) =>
      soon(async () => {
        if (reflector.failure) await clock.advance(LONGEST_BACKOFF_MS);
        expect([namesIn(reflector), reflector.failure]).toEqual([names, undefined]);
      });

    test('lists what is there, and then follows each change by its watch', async () => {
      await Promise.all([put('one'), put('two')]);
      using reflector = await reflect();
      expect([reflector.isSynced, namesIn(reflector)]).toEqual([true, ['one', 'two']]);
      await put('three');
      await put('one', 'changed');
      await remove('two');
      await soon(() => expect(reflector.changes).toEqual(['added three', 'changed one', 'deleted two']));
      expect(reflector.get(`${namespace}/one`).data.value).toBe('changed');
      expect([lists(), watches(), errors]).toEqual([1, 1, []]);
    });

    test('a reply that it remembers is not undone or repeated by the watch', async () => {
      using reflector = await reflect();
      await cutOff(reflector);
      await put('one', 'older');
      reflector.remember(await put('one', 'newer'));
      await put('last');
      link.mend();
      await expectRecovery(reflector, ['last', 'one']);
      expect(reflector.changes).toEqual(['added one', 'added last']);
    });

    test('hears of a delete during a broken watch, without listing again', async () => {
      await Promise.all([put('kept'), put('gone')]);
      using reflector = await reflect();
      await cutOff(reflector);
      await remove('gone');
      expect(namesIn(reflector)).toEqual(['gone', 'kept']);
      link.mend();
      await expectRecovery(reflector, ['kept']);
      expect([reflector.changes, lists()]).toEqual([['deleted gone'], 1]);
      expect(errors).not.toEqual([]);
    });

    test('lists again when its version has expired, and tells only what differs', async () => {
      await Promise.all(['kept', 'gone', 'edited'].map((name) => put(name, 'MQ==', SECRETS)));
      using reflector = await reflect({}, SECRETS);
      await cutOff(reflector);
      await remove('gone', SECRETS);
      await put('edited', 'Mg==', SECRETS);
      await put('new', 'MQ==', SECRETS);
      await server.compact();
      link.mend();
      await expectRecovery(reflector, ['edited', 'kept', 'new']);
      expect([reflector.changes.sort(), lists()]).toEqual([['added new', 'changed edited', 'deleted gone'], 2]);
      expect(errors.map(({ status }) => status)).not.toContain(410);
    });

    test.each([
      [75, false],
      [20, true],
    ])(
      'reopens a watch that has been silent for %i seconds, which is no failure',
      async (seconds, usesShortWatches) => {
        using reflector = await reflect({ usesShortWatches });
        await clock.advance(10_000);
        await put('heard');
        await soon(() => expect(namesIn(reflector)).toEqual(['heard']));
        link.silence();
        await put('missed');
        await clock.advance(seconds * 1000 - 1);
        expect([namesIn(reflector), watches()]).toEqual([['heard'], 1]);
        await clock.advance(1);
        await soon(() => expect(namesIn(reflector)).toEqual(['heard', 'missed']));
        expect([lists(), watches(), errors]).toEqual([1, 2, []]);
      },
    );

    test('leaves no timer, and connects no more, once it is stopped', async () => {
      const reflector = await reflect();
      reflector.stop();
      await soon(() => expect(clock.sleepers.size).toBe(0));
      await clock.advance(600_000);
      expect([watches(), errors]).toEqual([1, []]);
    });

    test('keeps its objects while the server is down, and follows it again after a restart', async () => {
      await Promise.all([put('kept'), put('gone')]);
      using reflector = await reflect();
      await server.stop();
      await soon(() => expect(reflector.failure).toBeDefined());
      await clock.advance(LONGEST_BACKOFF_MS);
      expect(namesIn(reflector)).toEqual(['gone', 'kept']);
      await server.launch();
      await Promise.all([remove('gone'), put('new')]);
      await expectRecovery(reflector, ['kept', 'new']);
      expect(reflector.changes.sort()).toEqual(['added new', 'deleted gone']);
    });
  });
