// usage: npm run bench [-- --long | NAME...]
import { parseArgs } from 'node:util';
import { dayTwo } from './day-two.ts';
import { fleet, lifeCycle } from './life-cycle.ts';
import { notes } from './measure.ts';
import { fairness, load, pods, restart } from './pods.ts';
import { production } from './production.ts';
import { requests } from './requests.ts';

const SHORT = { lifeCycle, pods, requests };
const ALL = { ...SHORT, fairness, load, restart, fleet, production, dayTwo };

const { values, positionals } = parseArgs({ options: { long: { type: 'boolean' } }, allowPositionals: true });
const unknown = positionals.find((name) => !Object.hasOwn(ALL, name));
if (unknown) throw new Error(`There is no benchmark ${unknown}. Choose among ${Object.keys(ALL).join(', ')}.`);

console.log('| Measure | vcm | Baseline in the same run | Ratio |\n| --- | --- | --- | --- |');
for (const name of positionals.length > 0 ? positionals : Object.keys(values.long ? ALL : SHORT)) await ALL[name]();
console.log(['', ...notes].join('\n'));
