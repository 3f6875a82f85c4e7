import { writeFile } from 'node:fs/promises';

const COLOURS = ['#666', '#0b62c4'];
const x = (rate) => 70 + rate * 4.4;
const y = (ms) => Math.round(300 - (Math.log10(Math.max(ms, 3)) - 0.5) * 72);
const text = (atX, atY, words, more = '') => `<text x="${atX}" y="${atY}" ${more}>${words}</text>`;

/** `curves` holds, by name, points of pods a second and milliseconds. */
export async function writePlot(path, curves) {
  const grid = [10, 100, 1000, 10_000].flatMap((ms) => [
    `<path d="M70 ${y(ms)}H600" stroke="#ddd"/>`,
    text(62, y(ms) + 4, ms < 1000 ? `${ms} ms` : `${ms / 1000} s`, 'text-anchor="end"'),
  ]);
  const ticks = [0, 20, 40, 60, 80, 100, 120].map((rate) => text(x(rate), 318, rate, 'text-anchor="middle"'));
  const lines = Object.entries(curves).flatMap(([name, points], index) => [
    `<polyline fill="none" stroke-width="2" stroke="${COLOURS[index]}" points="${points.map(([rate, ms]) => `${x(rate)},${y(ms)}`).join(' ')}"/>`,
    ...points.map(([rate, ms]) => `<circle cx="${x(rate)}" cy="${y(ms)}" r="3" fill="${COLOURS[index]}"/>`),
    text(84, 68 + index * 18, name, `fill="${COLOURS[index]}"`),
  ]);
  const labels = [
    text(70, 24, 'Median time from create to Ready', 'font-weight="bold"'),
    text(335, 340, 'Pods created a second', 'text-anchor="middle"'),
  ];
  const svg =
    '<svg xmlns="http://www.w3.org/2000/svg" width="630" height="355" font-family="sans-serif" font-size="13">';
  await writeFile(
    path,
    [svg, '<rect width="630" height="355" fill="#fff"/>', ...grid, ...ticks, ...lines, ...labels, '</svg>\n'].join(
      '\n',
    ),
  );
}
