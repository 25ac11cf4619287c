// The embeddable page for an iframe or a stream overlay. It never uses an API key, so it shows only public boards.
import { formatPeriod } from "./core/format.js";
import { subscribeToPage } from "./core/live.js";
import { sleep } from "./core/timers.js";
import { createCountdown, formatError, renderNote } from "./ui/components.js";
import { h, isolateText, setChildren } from "./ui/dom.js";
import { createStandingsTable } from "./ui/standings.js";

const board = decodeURIComponent(location.pathname.slice(location.pathname.lastIndexOf("/") + 1));
const {
  title = board,
  theme = "",
  transparent,
  limit = "10",
  period,
  ago,
  scope,
} = Object.fromEntries(new URLSearchParams(location.search));
const { signal } = new AbortController();

const table = createStandingsTable({ compact: true });
const countdown = createCountdown(signal);
const subtitle = h("span");
const status = h("div", { role: "status" });

function startLiveUpdates() {
  subscribeToPage(board, { period, ago, scope, limit, profiles: true }, signal, {
    onPage(page) {
      setChildren(subtitle, formatPeriod(page.period), page.scope && [" · ", isolateText(page.scope)]);
      setChildren(status, page.total === 0 && renderNote("No scores yet."));
      countdown.update(page.period);
      table.update(page.entries);
    },
    onDisconnect: () => setChildren(status, renderNote("Reconnecting…")),
    onError(error) {
      table.update([]);
      setChildren(status, renderNote(error.status === 401 ? "This board is not public, or does not exist." : formatError(error)));
      // An overlay is unattended, so it must reload itself to recover once the board is available again.
      sleep(30_000, signal).then(() => location.reload());
    },
  });
}

document.title = title || board;
document.documentElement.dataset.theme = theme;
document.documentElement.classList.toggle("transparent", transparent === "true");
document.body.append(
  h(
    "main",
    {},
    title &&
      h("header", {}, h("span", { class: "wreath" }), h("h1", {}, isolateText(title)), h("p", {}, subtitle, countdown.element)),
    table.element,
    status,
  ),
);
startLiveUpdates();
