// Light or dark: the user's choice, or else the system's.

import { preferences } from "./preferences.ts";
import { onChange } from "./session.ts";

export function setUpTheme(): void {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const show = () => {
    const system = systemIsDark.matches ? "dark" : "light";
    document.documentElement.dataset.theme = preferences.theme || system;
  };
  systemIsDark.onchange = show;
  onChange(["theme"], show);
  show();
}
