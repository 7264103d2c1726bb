// Light or dark: the system's choice, until the user makes another.

const system = matchMedia("(prefers-color-scheme: dark)");
export const themeChanges = new EventTarget();

export function isDark() {
  return (localStorage.getItem("theme") ?? (system.matches ? "dark" : "light")) === "dark";
}

export function switchTheme() {
  if (isDark() === system.matches) localStorage.setItem("theme", isDark() ? "light" : "dark");
  else localStorage.removeItem("theme");
  apply();
}

function apply() {
  document.documentElement.style.colorScheme = isDark() ? "dark" : "light";
  themeChanges.dispatchEvent(new Event("change"));
}

system.onchange = apply;
apply();
