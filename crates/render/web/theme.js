// Light or dark: the system's choice, until the user makes their own.

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  dispatchEvent(new Event("themechange"));
}

export const switchTheme = () => setTheme(document.documentElement.dataset.theme !== "dark");

export function followSystemTheme() {
  setTheme(prefersDark.matches);
  prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
}
