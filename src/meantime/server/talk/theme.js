// The system's theme applies until the button picks the other, which is then remembered.
const KEY = "meantime-theme";
const dark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;
const toggle = document.getElementById("theme");

const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : dark.matches);
const show = () => toggle.setAttribute("aria-pressed", isDark());

// A browser that blocks cookies throws at any use of its storage.
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

toggle.addEventListener("click", () => {
  root.dataset.theme = isDark() ? "light" : "dark";
  show();
  stored((storage) => storage.setItem(KEY, root.dataset.theme));
});
const chosen = stored((storage) => storage.getItem(KEY));
if (chosen) root.dataset.theme = chosen;
dark.addEventListener("change", show);
show();
