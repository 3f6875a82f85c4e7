import { join } from 'node:path';
import { defineConfig } from 'vite';

export default defineConfig({
  resolve: { alias: { '#libs': join(import.meta.dirname, '../../libs') } },
  // The content security policy allows no data: address.
  build: { outDir: '../../dist/console', emptyOutDir: true, assetsInlineLimit: 0 },
});
