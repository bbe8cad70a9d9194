import { redraw } from "./redraw";

const THEME_KEY = "allot.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const colours = new Map<string, string>();

const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

export function theme(): string {
  return localStorage.getItem(THEME_KEY) ?? systemTheme();
}

function applyTheme(): void {
  document.documentElement.dataset.theme = theme();
  colours.clear();
  redraw();
}

export function beginTheme(): void {
  systemIsDark.addEventListener("change", applyTheme);
  addEventListener("storage", applyTheme);
  applyTheme();
}

/** Going back to the system's theme follows the system again. */
export function switchTheme(): void {
  const next = theme() === "dark" ? "light" : "dark";
  if (next === systemTheme()) localStorage.removeItem(THEME_KEY);
  else localStorage.setItem(THEME_KEY, next);
  applyTheme();
}

/** One of the style sheet's colours, for a canvas. */
export function colour(name: string): string {
  const value = colours.get(name) ?? getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  colours.set(name, value);
  return value;
}
