import type { ReactNode } from 'react';

const THEME = 'vcm.theme';

export const savedTheme = (): string => localStorage.getItem(THEME) ?? 'system';

export function applyTheme(theme: string): void {
  document.documentElement.dataset.theme = theme;
}

function chooseTheme(theme: string): void {
  localStorage.setItem(THEME, theme);
  applyTheme(theme);
}

export const ThemeSelect = (): ReactNode => (
  <select aria-label="Theme" defaultValue={savedTheme()} onChange={(event) => chooseTheme(event.target.value)}>
    <option value="system">Auto</option>
    <option value="light">Light</option>
    <option value="dark">Dark</option>
  </select>
);
