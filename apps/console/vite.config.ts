import { join } from 'node:path';
import { defineConfig } from 'vite';

export default defineConfig({
  resolve: { alias: { '#libs': join(import.meta.dirname, '../../libs') } },
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    // The content security policy allows no data: address.
    assetsInlineLimit: 0,
    // Libraries say "use client" to bundlers of server components.
    rolldownOptions: {
      onwarn: (warning, warn) => (warning.code === 'MODULE_LEVEL_DIRECTIVE' ? undefined : warn(warning)),
    },
  },
});
