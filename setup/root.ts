import { findPackageJSON } from 'node:module';
import { dirname } from 'node:path';

/** The directory that holds package.json, whether this file runs as source or compiled. */
export const ROOT = dirname(findPackageJSON(import.meta.url) ?? '');
