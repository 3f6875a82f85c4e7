/** Texts quote users and other programs, and Postgres holds neither a NUL nor half a character. */
export const storable = (text: string, longest: number): string =>
  text.slice(0, longest).replaceAll('\0', '').toWellFormed();
