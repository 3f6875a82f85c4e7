const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;
const CLEAR_LINE = '\r\u001B[K';

/** Runs `work`, which tells each step once on standard error. A terminal also gets a spinner with the time so far. */
export async function withProgress<Result>(
  awaited: string,
  work: (tell: (step: string) => void) => Promise<Result>,
): Promise<Result> {
  const { stderr } = process;
  const isLive = stderr.isTTY && process.env.TERM !== 'dumb';
  const began = Date.now();
  const told = new Set<string>();
  const clear = (): void => {
    if (isLive) stderr.write(CLEAR_LINE);
  };
  const draw = (): void => {
    const elapsed = Date.now() - began;
    const frame = FRAMES[Math.floor(elapsed / FRAME_MS) % FRAMES.length];
    const line = `${frame} Waiting for ${awaited} (${Math.floor(elapsed / 1000)}s)`;
    stderr.write(CLEAR_LINE + line.slice(0, (stderr.columns || 80) - 1));
  };
  using cleanUp = new DisposableStack();
  cleanUp.defer(clear);
  if (isLive) cleanUp.use(setInterval(draw, FRAME_MS));
  return await work((step) => {
    if (told.has(step)) return;
    told.add(step);
    clear();
    console.error(step);
  });
}
