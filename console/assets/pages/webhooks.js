import { buildApiPath, getJson, requestJson } from "../core/api.js";
import { formatCount } from "../core/format.js";
import { reloadPage } from "../core/router.js";
import { renderBadge, renderCard, renderEmptyState, renderHeading, renderRelativeTime, renderTable } from "../ui/components.js";
import { createActionButton, openFormDialog, openSecretDialog, showToast } from "../ui/dialogs.js";
import { h, isolateText } from "../ui/dom.js";
import { renderButton, renderCheckbox, renderField, renderFieldset, renderInput } from "../ui/forms.js";
import { renderIcon } from "../ui/icons.js";
import { parseBoardsField, renderBoardsField } from "./keys.js";

const eventTypes = ["period.closed", "period.revised", "submit.held"];

/** @param {PageContext} context */
export async function renderWebhooksPage({ signal }) {
  /** @type {{webhooks: Api.Webhook[]}} */
  const { webhooks } = await getJson("v1/webhooks", {}, signal);
  return [
    renderHeading(
      "Webhooks",
      "Signed requests to your own server, each delivered at least once.",
      renderButton([renderIcon("plus"), "New webhook"], openNewWebhookDialog, { class: "primary" }),
    ),
    renderCard(
      "",
      webhooks.length === 0
        ? renderEmptyState(
            "No webhooks yet",
            "Add one to hand out rewards when a period closes, or to hear when a submit is held for review.",
          )
        : renderTable(
            ["URL", "Events", "Boards", "Deliveries", ""],
            webhooks.map((webhook) => [
              h("b", {}, isolateText(webhook.url)),
              webhook.events?.join(", ") ?? "All",
              webhook.boards?.join(", ") ?? "All",
              [
                webhook.disabled && renderBadge("Disabled by HTTP 410", "error"),
                webhook.paused_until && renderBadge("Paused by Retry-After", "gold"),
                webhook.pending > 0 && renderBadge(`${webhook.pending} pending`, "gold"),
                webhook.failed > 0 && renderBadge(`${webhook.failed} failed`, "error"),
                webhook.pending + webhook.failed === 0 && renderBadge("None pending", "success"),
              ],
              h(
                "div",
                { class: "row buttons" },
                (webhook.disabled || webhook.paused_until) && createActionButton("Resume", () => resumeWebhook(webhook)),
                webhook.failed > 0 && createActionButton("See failures", () => openRetryDialog(webhook)),
                renderButton("Delete", () => openDeleteDialog(webhook), { class: "danger" }),
              ),
            ]),
          ),
    ),
  ];
}

function openNewWebhookDialog() {
  openFormDialog({
    title: "New webhook",
    fields: [
      renderField("URL", renderInput("url", { type: "url", required: true, placeholder: "https://game.example/laurel" })),
      renderFieldset(
        "Events",
        eventTypes.map((value) => renderCheckbox(value, "events", { value, checked: true })),
      ),
      renderBoardsField(),
    ],
    submitLabel: "Add webhook",
    async onSubmit({ getText, getAll }) {
      if (getAll("events").length === 0) throw new Error("Choose at least one event.");
      const { secret } = await requestJson("POST", "v1/webhooks", {
        body: { url: getText("url"), events: getAll("events"), boards: parseBoardsField(getText("boards")) },
      });
      openSecretDialog("Its signing secret", secret);
      reloadPage();
    },
  });
}

/** @param {Api.Webhook} hook */
async function resumeWebhook({ id }) {
  await requestJson("POST", buildApiPath("webhooks", id, "retry"));
  showToast("Resumed the webhook.");
  reloadPage();
}

/** @param {Api.Webhook} hook */
async function openRetryDialog({ id }) {
  /** @type {{deliveries: Api.Delivery[], total: number}} */
  const { deliveries, total } = await getJson(buildApiPath("webhooks", id, "failed"), { limit: 5 });
  openFormDialog({
    title: formatCount(total, "failed delivery", "failed deliveries"),
    fields: renderTable(
      ["Event", "Last attempt", "Error"],
      deliveries.map(({ event, tried_at, error }) => [
        `${event.type} on ${event.data.board}`,
        renderRelativeTime(tried_at),
        error,
      ]),
    ),
    submitLabel: "Retry all",
    async onSubmit() {
      const { retried } = await requestJson("POST", buildApiPath("webhooks", id, "retry"));
      showToast(`Retrying ${formatCount(retried, "event")}.`);
      reloadPage();
    },
  });
}

/** @param {Api.Webhook} hook */
function openDeleteDialog({ id, url }) {
  openFormDialog({
    title: "Delete this webhook?",
    description: [isolateText(url), " gets no more events, not even those that are pending."],
    submitLabel: "Delete",
    danger: true,
    onSubmit: () => requestJson("DELETE", buildApiPath("webhooks", id)).then(reloadPage),
  });
}
