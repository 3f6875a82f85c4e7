// npm runs this before it packs the checkout, and when it installs from a git URL.
import { prepare } from './prepare.ts';

await prepare();
