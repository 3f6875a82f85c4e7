// vcm has its Go programs collect garbage often, to save memory. That is a third of the CPU time of a control plane's
// start, and the tests start some two hundred. Under Jest they collect less often, and run on one thread: processes
// through a setpriv on the PATH, and pods through scripts in their images. The benchmarks and the test of the quick
// start keep vcm's own settings.
import { delimiter, join } from 'node:path';
import { ROOT } from '#setup/root';

const DIR = join(ROOT, 'test', 'support', 'less-gc');
const ENTRY = DIR + delimiter;

export const collectsLess = () => process.env.PATH.includes(ENTRY);

/** What the image of one program needs for it. */
export const lessGcInImage = (program) => ({
  files: { [`less-gc/${program}`]: join(DIR, 'in-image') },
  config: { Env: ['PATH=/less-gc:/bin'] },
});

export const pathWithoutLessGc = () => process.env.PATH.replace(ENTRY, '');
