import { getJson } from "../core/api.js";
import { formatDuration } from "../core/format.js";
import { formatNumber, toDecimalString } from "../core/numbers.js";
import { caller, hasRole } from "../core/session.js";
import { pollWhileVisible } from "../core/timers.js";
import {
  formatError,
  renderBadge,
  renderCard,
  renderError,
  renderHeading,
  renderNote,
  renderRelativeTime,
  renderStatList,
  renderTable,
} from "../ui/components.js";
import { h, isolateText, setChildren } from "../ui/dom.js";
import { renderCursorPager } from "../ui/pickers.js";

const healthChecks = [
  { title: "Server", path: "healthz", successLabel: "Running", failureLabel: "Not responding" },
  { title: "Store", path: "readyz", successLabel: "Ready", failureLabel: "Not ready" },
];

/** @param {PageContext} context */
export async function renderHealthPage(context) {
  const { signal } = context;
  const checkCards = h("div", { class: "health-checks" });
  const metricCards = h("div", { class: "stack" });
  const refreshCards = () =>
    Promise.all([
      Promise.all(healthChecks.map((check) => runHealthCheck(check, signal))).then((cards) => setChildren(checkCards, cards)),
      !caller?.boards &&
        getJson("v1/figures", {}, signal)
          .then(renderMetricCards)
          .catch(renderError)
          .then((cards) => setChildren(metricCards, cards)),
    ]);
  const [auditTrail] = await Promise.all([
    hasRole("admin") && renderAuditTrail(context).catch((error) => renderNote(formatError(error))),
    refreshCards(),
  ]);
  pollWhileVisible(3000, signal, refreshCards);
  return [
    renderHeading("Health", "Checked every three seconds, from this browser."),
    checkCards,
    !caller?.boards && metricCards,
    auditTrail && renderCard("Audit trail", auditTrail),
  ];
}

/** @param {(typeof healthChecks)[number]} check @param {AbortSignal} signal */
async function runHealthCheck({ title, path, successLabel, failureLabel }, signal) {
  const start = performance.now();
  const errorMessage = await getJson(path, {}, AbortSignal.any([signal, AbortSignal.timeout(5000)])).then(() => "", formatError);
  return renderCard(
    title,
    h("p", { class: errorMessage ? "health-status error" : "health-status success" }, errorMessage ? failureLabel : successLabel),
    renderNote(errorMessage || `Responded in ${Math.ceil(performance.now() - start)} ms`),
  );
}

/** @param {Api.Figures} figures */
function renderMetricCards({ writes, watchers, survey, survey_error, disk_error, redis }) {
  /** @type {[Child, Child][]} */
  const pairs = [
    ["Live viewers", formatNumber(watchers)],
    ["Failed writes", formatNumber(writes.failed)],
    ["Bytes queued", formatNumber(writes.queued_bytes)],
  ];
  if (survey)
    pairs.push(
      ["In review", formatNumber(survey.reviews)],
      ["Pending deliveries", formatNumber(survey.deliveries)],
      ["Failed deliveries", formatNumber(survey.failed_deliveries)],
    );
  if (survey?.backup) pairs.push(["Backup lag", formatDuration(Number(toDecimalString(survey.backup.lag_seconds)) * 1000, 2)]);
  return [
    renderCard(
      "Activity",
      h("div", { class: "large" }, renderStatList(pairs)),
      [disk_error, survey_error, survey?.backup?.error].filter(Boolean).map(renderError),
    ),
    redis &&
      renderCard(
        `Redis, ${redis.topology}`,
        renderTable(
          ["Node", "Version", "Role", "Replicas", "State"],
          redis.nodes.map((node) => [
            h("code", {}, node.address),
            ...(node.error
              ? ["–", "–", "–"]
              : [`${node.product} ${node.version}`, node.primary ? "Primary" : "Replica", node.replicas]),
            node.error || node.unfit ? renderBadge(node.error || node.unfit, "error") : renderBadge("Reachable", "success"),
          ]),
        ),
      ),
  ];
}

/** @param {PageContext} context */
async function renderAuditTrail(context) {
  /** @type {{entries: Api.AuditEntry[], next?: string}} */
  const { entries, next } = await getJson("v1/audit", { limit: 25, cursor: context.query.cursor }, context.signal);
  if (entries.length === 0)
    return renderNote("No admin has changed anything yet. Bans, reviews, imports and new keys will be listed here.");
  return [
    renderTable(
      ["Time", "Key", "Action", "Board", "Target", "Outcome"],
      entries.map(({ time, key_id, key_name, action, board = "–", member, target, options, status }) => [
        renderRelativeTime(time),
        isolateText(key_name || key_id),
        h("code", {}, action),
        isolateText(board),
        isolateText(member ?? target ?? "–"),
        status < 400
          ? renderBadge(options?.dry_run === "true" ? "Dry run" : "Done", "success")
          : renderBadge(`Failed, ${status}`, "error"),
      ]),
    ),
    renderCursorPager(context, next),
  ];
}
