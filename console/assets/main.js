import { ApiError, getJson } from "./core/api.js";
import { getCurrentRoute, reloadPage } from "./core/router.js";
import { caller, getStoredKey, signIn, signOut, takeKeyFromFragment } from "./core/session.js";
import { renderBoardPage } from "./pages/board.js";
import { renderBoardsPage } from "./pages/boards.js";
import { renderHealthPage } from "./pages/health.js";
import { renderImportPage } from "./pages/import.js";
import { renderKeysPage } from "./pages/keys.js";
import { renderNewBoardPage } from "./pages/new-board.js";
import { renderSignInPage } from "./pages/sign-in.js";
import { renderWebhooksPage } from "./pages/webhooks.js";
import { formatError, renderEmptyState } from "./ui/components.js";
import { toastContainer } from "./ui/dialogs.js";
import { h, setChildren } from "./ui/dom.js";
import { renderButton } from "./ui/forms.js";
import { applyTheme, renderShell } from "./ui/shell.js";

/** @type {Map<string, (context: PageContext) => Child | Promise<Child>>} */
const pageRenderers = new Map(
  Object.entries({
    new: renderNewBoardPage,
    import: renderImportPage,
    keys: renderKeysPage,
    webhooks: renderWebhooksPage,
    health: renderHealthPage,
  }),
);

const app = h("div", { class: "app" });
let navigationController = new AbortController();
/** @type {string | undefined} */
let renderedPath;
/** The error that ended the session or failed the last sign-in. @type {unknown} */
let signInError;

/** @param {unknown} [reason] */
function endSession(reason) {
  signOut();
  signInError = reason;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  reloadPage();
}

/** @param {string} key */
const startSession = (key) => signIn(key, () => endSession("The server no longer accepts that key. Sign in with another."));

/** @param {string} path @param {PageContext} context @param {Promise<Api.Board[]>} boards */
async function renderPage(path, context, boards) {
  const [section, board, tab = ""] = path.split("/");
  try {
    if (section === "") return await renderBoardsPage(context, await boards);
    if (section === "boards" && board) return await renderBoardPage(context, board, tab);
    const renderer = pageRenderers.get(section);
    if (!renderer) throw new ApiError({ status: 404, detail: "The console has no page at this URL." });
    return await renderer(context);
  } catch (error) {
    const isPermanent = error instanceof ApiError && !error.isTransient;
    return renderEmptyState(
      "This page cannot be shown",
      formatError(error),
      !isPermanent && renderButton("Try again", reloadPage, { class: "primary" }),
      h("a", { class: "button", href: "#/" }, "All boards"),
    );
  }
}

/** Renders the current route. The previous page stays visible until the new one is complete, to avoid flicker. */
async function renderApp() {
  navigationController.abort();
  const { signal } = (navigationController = new AbortController());
  app.ariaBusy = "true";
  const key = takeKeyFromFragment() ?? (caller ? null : getStoredKey());
  if (key) await startSession(key).catch((error) => (signInError = error));
  const { path, query } = getCurrentRoute();
  /** @type {Child} */
  let view;
  if (caller) {
    const boards = getJson("v1/boards", {}, signal).then((response) => response.boards);
    const [sidebarBoards, page] = await Promise.all([boards.catch(() => []), renderPage(path, { query, signal }, boards)]);
    view = renderShell(path, sidebarBoards, () => endSession(), page);
  } else {
    view = renderSignInPage((enteredKey) => startSession(enteredKey).then(reloadPage), signInError);
  }
  if (!signal.aborted) mountView(view, caller ? path : undefined);
}

/**
 * Replaces the displayed view. If `path` is unchanged, it preserves keyboard focus and scroll position; otherwise it
 * focuses the new page's heading.
 * @param {Child} view
 * @param {string} [path]
 */
function mountView(view, path) {
  const focusedId = document.activeElement?.id ?? "";
  const previousScrollY = scrollY;
  setChildren(app, view);
  app.ariaBusy = null;
  const title = app.querySelector("h1");
  document.title = title ? `${title.firstChild?.textContent} · Laurel` : "Laurel";
  const isSamePage = path === renderedPath;
  const focusTarget = (isSamePage && document.getElementById(focusedId)) || app.querySelector("[type=password]") || title;
  if (focusTarget instanceof HTMLElement) focusTarget.focus({ preventScroll: true });
  app.querySelector(".tabs [aria-current]")?.scrollIntoView({ inline: "center", block: "nearest" });
  scrollTo(0, isSamePage ? previousScrollY : 0);
  renderedPath = path;
}

applyTheme();
document.body.append(app, toastContainer);
addEventListener("hashchange", renderApp);
renderApp();
