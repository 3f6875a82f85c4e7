// JavaScript that any Node can read, so that an older one gets as far as this message.
const OLDEST = 26;

if (Number.parseInt(process.versions.node) < OLDEST) {
  console.error(`vcm needs Node.js ${OLDEST} or later, and this is ${process.versions.node}.`);
  process.exit(1);
}
