import { basename } from 'node:path';

/** The program as the user typed it. kubectl runs the plugin `kubectl-vc` for `kubectl vc`. */
export const PROGRAM = basename(process.argv[1] ?? '') === 'kubectl-vc' ? 'kubectl vc' : 'vcm';
