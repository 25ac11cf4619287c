import { buildBoardLink } from "../core/router.js";
import { caller, hasRole } from "../core/session.js";
import { h } from "./dom.js";
import { renderButton, renderIconButton } from "./forms.js";
import { renderIcon } from "./icons.js";

const themeStorageName = "laurel.theme";
const maxSidebarBoards = 12;

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(themeStorageName) ?? "";
}

/**
 * Toggles the theme. Switching back to the system theme clears the override, so the console follows the system again.
 */
function toggleTheme() {
  const nonSystemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  if (localStorage.getItem(themeStorageName) === nonSystemTheme) localStorage.removeItem(themeStorageName);
  else localStorage.setItem(themeStorageName, nonSystemTheme);
  applyTheme();
}

const renderBrandLink = () => h("a", { class: "brand", href: "#/" }, h("span", { class: "wreath" }), "Laurel");

/**
 * Renders the sidebar and the main element that wraps `content`.
 * @param {string} path
 * @param {Api.Board[]} boards
 * @param {() => void} onSignOut
 * @param {Child} content
 */
export function renderShell(path, boards, onSignOut, content) {
  const [section, currentBoard] = path.split("/");
  /** @param {string} targetSection @param {import("./icons.js").IconName} iconName @param {string} label */
  const renderNavLink = (targetSection, iconName, label) =>
    h("a", { href: `#/${targetSection}`, "aria-current": section === targetSection && "page" }, renderIcon(iconName), label);
  const main = h("main", { tabindex: -1 }, content);
  return [
    renderButton("Skip to the page", () => main.focus(), { class: "skip-link" }),
    h(
      "div",
      { class: "sidebar" },
      renderBrandLink(),
      h(
        "nav",
        { "aria-label": "Main" },
        renderNavLink("", "boards", "Boards"),
        h(
          "div",
          { class: "boards" },
          boards
            .slice(0, maxSidebarBoards)
            .map(({ name }) => h("a", { href: buildBoardLink(name), "aria-current": name === currentBoard && "page" }, name)),
        ),
        hasRole("admin") && [renderNavLink("keys", "key", "Keys"), renderNavLink("webhooks", "send", "Webhooks")],
        renderNavLink("health", "pulse", "Health"),
        h("a", { href: "docs", class: "reference" }, renderIcon("book"), "API reference"),
      ),
      h(
        "div",
        { class: "account" },
        h("span", {}, h("b", {}, caller?.name || caller?.key_id), h("small", {}, `${caller?.role} key`)),
        renderIconButton("theme", "Switch between light and dark", toggleTheme),
        renderIconButton("signOut", "Sign out", onSignOut),
      ),
    ),
    main,
  ];
}
