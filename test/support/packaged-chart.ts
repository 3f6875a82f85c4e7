import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { output } from './command.ts';

/** Resolves to the path of a chart with one ConfigMap, `greeting`, that holds the value `word`. */
export async function packagedChart(dir) {
  const chart = join(dir, 'greeting');
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: greeting\nversion: 1.0.0');
  writeFileSync(
    join(chart, 'templates', 'a.yaml'),
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: greeting}\ndata: {word: {{ .Values.word }} }',
  );
  await output(['helm', 'package', chart], { cwd: dir });
  return join(dir, 'greeting-1.0.0.tgz');
}
