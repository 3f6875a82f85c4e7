import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { ROOT } from '#setup/root';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const proseOf = (page) => read(page).replace(/^```.*?^```/gms, '');
const spansIn = (text) => [...text.matchAll(/`([^`]+)`/g)].map(([, span]) => span);
const pages = globSync(['*.md', 'docs/*.md'], { cwd: ROOT });

/** As GitHub makes them from headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function linksOf(page) {
  const targets = [...proseOf(page).matchAll(/\]\(([^)\s]+)\)/g)].map(([, target]) => target);
  return targets
    .filter((target) => !URL.canParse(target))
    .map((target) => {
      const [path, anchor] = target.split('#');
      return { file: path ? join(dirname(page), path) : page, anchor };
    });
}

const firstCellsOf = (page) => proseOf(page).match(/^\|[^|]*/gm);

test.each(pages)('the links and anchors of %s resolve', (page) => {
  const resolves = ({ file, anchor }) => existsSync(join(ROOT, file)) && (!anchor || anchorsOf(file).includes(anchor));
  expect(linksOf(page).filter((link) => !resolves(link))).toEqual([]);
});

test('the contents list every page', () => {
  const listed = ['docs/README.md', ...linksOf('docs/README.md').map(({ file }) => file)];
  expect(listed).toEqual(expect.arrayContaining(pages.filter((page) => page.startsWith('docs/'))));
});

test('the map of the code has every app and lib, and no path that is gone', () => {
  const mapped = firstCellsOf('CONTRIBUTING.md')
    .flatMap(spansIn)
    .filter((span) => /^(apps|libs)\//.test(span));
  expect(new Set(mapped)).toEqual(new Set(globSync('{apps,libs}/*', { cwd: ROOT })));
});

test('the messages that Troubleshooting quotes are in the code', () => {
  const files = globSync('{apps,libs,setup}/**/*.{ts,js}', { cwd: ROOT }).filter((file) => !file.includes('.spec.'));
  const code = files.map(read).join('\n');
  const quoted = firstCellsOf('docs/troubleshooting.md')
    .flatMap(spansIn)
    .flatMap((message) => message.split('…'));
  expect(quoted).not.toEqual([]);
  expect(quoted.filter((words) => !code.includes(words.trim()))).toEqual([]);
});
