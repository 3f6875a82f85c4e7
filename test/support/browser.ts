import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { output } from './command.ts';
import { publicClient, serveProvider } from './identity-provider.ts';

const QUIET = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic'];

/** Someone at the console, who finds things by their roles and labels. */
class Visitor {
  constructor(page) {
    this.page = page;
    this.dialog = page.getByRole('dialog');
  }

  button(name, within = this.page) {
    return within.getByRole('button', { name, exact: true });
  }

  row(text) {
    return this.page.getByRole('row').filter({ hasText: text });
  }

  follow(name) {
    return this.page.getByRole('link', { name, exact: true }).last().click();
  }

  sees(text, within = this.page) {
    return within.getByText(text).first().waitFor();
  }

  seesPhase(phase) {
    return this.page.locator('.page-header').getByText(phase, { exact: true }).waitFor({ timeout: 60_000 });
  }

  /** Opens a dialog, fills in its fields by their labels, and presses its last button. */
  async act(label, fields = {}, within = this.page) {
    await this.button(label, within).click();
    for (const [name, value] of Object.entries(fields)) await this.dialog.getByLabel(name, { exact: true }).fill(value);
    await this.dialog.getByRole('button').last().click();
  }

  async signIn(key) {
    await this.page.getByLabel('API key').fill(key);
    await this.page.keyboard.press('Enter');
  }

  /** Saves a picture if VCM_SCREENSHOTS names a folder. */
  async shoot(name) {
    const folder = process.env.VCM_SCREENSHOTS;
    if (!folder) return;
    await this.page.locator('.loading').first().waitFor({ state: 'detached' });
    await this.page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
  }
}

/** Chromium. `faults` gathers the console's uncaught errors and breaches of its content security policy. */
export async function startBrowser(baseURL) {
  const executablePath = await output(['sh', '-c', 'command -v chromium']);
  const browser = await chromium.launch({ executablePath, args: [...QUIET, '--disable-gpu'] });
  const faults = [];

  async function visit(path, key, options = {}) {
    const page = await browser.newPage({ baseURL, viewport: { width: 1360, height: 720 }, ...options });
    page.setDefaultTimeout(15_000);
    // The provider's sign-in page names a web font.
    await page.route(/^https:/, (route) => route.abort());
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => /Content Security Policy/i.test(line.text()) && faults.push(line.text()));
    await page.goto(path);
    const visitor = new Visitor(page);
    if (key) await visitor.signIn(key);
    return visitor;
  }

  const closePages = () => Promise.all(browser.contexts().map((context) => context.close()));
  return { visit, faults, closePages, close: () => browser.close() };
}

/** A real OpenID Connect provider with the console as a public client. Its ID tokens are short, so as to be renewed. */
export const startConsoleProvider = (consoleUrl) =>
  serveProvider({
    clients: [publicClient(`${consoleUrl}/signed-in`)],
    pkce: { required: () => true },
    clientBasedCORS: (_context, origin) => origin === consoleUrl,
    issueRefreshToken: () => true,
    ttl: { IdToken: 4 },
  });
