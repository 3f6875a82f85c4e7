import { fileURLToPath } from 'node:url';

/** The directory that holds package.json. */
export const ROOT = fileURLToPath(new URL('..', import.meta.url));
