export type Theme = "light" | "dark";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export function systemTheme(): Theme {
  return systemIsDark.matches ? "dark" : "light";
}

export function onSystemTheme(listener: () => void): void {
  systemIsDark.addEventListener("change", listener);
}

/** Anything but a theme's name leaves the choice to the system. */
export function applyTheme(chosen: string | null): Theme {
  const theme = chosen === "light" || chosen === "dark" ? chosen : systemTheme();
  if (document.documentElement.dataset.theme !== theme) {
    document.documentElement.dataset.theme = theme;
  }
  return theme;
}
