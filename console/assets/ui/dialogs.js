import { formatError, renderNote } from "./components.js";
import { h } from "./dom.js";
import { createForm, renderButton, renderField, renderInput, renderSubmitButton } from "./forms.js";

/** The live region that holds toasts, which screen readers announce. */
export const toastContainer = h("div", { class: "toasts", role: "status" });

/** @param {Child} message @param {string} [className] */
export function showToast(message, className = "") {
  const element = h("p", { class: className }, message);
  toastContainer.append(element);
  setTimeout(() => element.remove(), className ? 10_000 : 4000);
}

/**
 * Creates a button that ignores clicks while `runAction` is pending, and shows its error in a toast.
 * @param {Child} label
 * @param {() => Promise<unknown>} runAction
 * @param {string} [className]
 */
export function createActionButton(label, runAction, className) {
  const element = renderButton(
    label,
    async () => {
      if (element.ariaBusy) return;
      element.ariaBusy = "true";
      await runAction().catch((error) => showToast(formatError(error), "error"));
      element.ariaBusy = null;
    },
    { class: className },
  );
  return element;
}

/** @param {Child} title @param {(closeDialog: () => void) => Child} renderContent */
export function openDialog(title, renderContent) {
  const dialog = h("dialog", { "aria-labelledby": "dialog-title" });
  dialog.addEventListener("close", () => dialog.remove());
  dialog.append(
    h(
      "div",
      { class: "stack" },
      h("h2", { id: "dialog-title" }, title),
      renderContent(() => dialog.close()),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @typedef {object} FormDialogOptions
 * @property {Child} title
 * @property {Child} [description]
 * @property {Child} [fields]
 * @property {string} submitLabel
 * @property {boolean} [danger]
 * @property {string} [confirmationText] Text that the user must type to confirm an irreversible action.
 * @property {(values: import("./forms.js").FormValues) => Promise<unknown>} onSubmit
 */

/**
 * Opens a modal form, which stays open if `onSubmit` fails. Cancel is the first button and so takes the initial focus,
 * which prevents Enter alone from confirming a destructive action.
 * @param {FormDialogOptions} options
 */
export function openFormDialog({ title, description, fields, submitLabel, danger, confirmationText, onSubmit }) {
  openDialog(title, (closeDialog) =>
    createForm(
      [
        description && renderNote(description),
        fields,
        confirmationText &&
          renderField(["Type ", h("code", {}, confirmationText), " to confirm"], renderInput("confirmation", { required: true })),
      ],
      [renderButton("Cancel", closeDialog), renderSubmitButton(submitLabel, danger ? "destructive" : "primary")],
      async (values) => {
        if (confirmationText && values.getText("confirmation") !== confirmationText)
          throw new Error("The confirmation text does not match. Nothing was changed.");
        await onSubmit(values);
        closeDialog();
      },
    ),
  );
}

/**
 * Renders text with a Copy button. The Clipboard API exists only in secure contexts (HTTPS and localhost); in any
 * context, one click selects the text.
 * @param {string} text
 */
export function renderCopyableText(text) {
  const copyText = () => navigator.clipboard.writeText(text).then(() => showToast("Copied"));
  return h("div", { class: "copyable" }, h("code", {}, text), isSecureContext && createActionButton("Copy", copyText));
}

/** @param {string} title @param {string} secret */
export function openSecretDialog(title, secret) {
  openDialog(title, (closeDialog) => [
    renderNote("Copy it now. It is not shown again."),
    renderCopyableText(secret),
    h("div", { class: "row buttons" }, renderButton("Done", closeDialog, { class: "primary" })),
  ]);
}
