import { readFileSync } from 'node:fs';

/** How long things are left alone before their memory is read. */
export const IDLE_MS = 30_000;

export async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** The milliseconds of each of `count` runs, one after the other. */
export async function repeated(count, action) {
  const times = [];
  for (let index = 0; index < count; index++) times.push(await timed(() => action(index)));
  return times;
}

export const quantile = (values, share) => values.toSorted((x, y) => x - y)[Math.ceil(values.length * share) - 1];
export const median = (values) => quantile(values, 0.5);

/** The memory that no other process shares. */
export function privateMiB(...pids) {
  const sizes = pids.flatMap((pid) => [
    ...readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8').matchAll(/^Private_\w+: +(\d+)/gm),
  ]);
  return sizes.reduce((sum, [, kiB]) => sum + Number(kiB), 0) / 1024;
}

/** The kernel counts in hundredths of a second. */
export function cpuMs(...pids) {
  const ticks = pids.flatMap((pid) =>
    readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13),
  );
  return ticks.reduce((sum, each) => sum + Number(each) * 10, 0);
}

const figure = (value) => Number(value.toPrecision(3)).toLocaleString('en');

/** Prints a row of a Markdown table. `baseline` is its name and its figure, in the same unit. */
export function report(measure, value, unit, [name, base] = []) {
  const comparison = name ? `${name}: ${figure(base)} ${unit} | ${figure(value / base)}` : ' | ';
  console.log(`| ${measure} | ${figure(value)} ${unit} | ${comparison} |`);
}

/** Printed after the table. */
export const notes = [];
export const note = (line) => notes.push(line);
