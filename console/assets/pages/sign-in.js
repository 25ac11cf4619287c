import { renderError, renderNote } from "../ui/components.js";
import { h } from "../ui/dom.js";
import { createForm, renderField, renderInput, renderSubmitButton } from "../ui/forms.js";

/** @param {(keyInput: string) => Promise<void>} onSignIn @param {unknown} previousError Why the previous key was rejected. */
export function renderSignInPage(onSignIn, previousError) {
  const keyInput = renderInput("key", { type: "password", required: true, autocomplete: "current-password" });
  const form = createForm(
    [renderInput("user", { hidden: true, autocomplete: "username", value: "laurel" }), renderField("API key", keyInput)],
    renderSubmitButton("Sign in"),
    (values) => onSignIn(values.getText("key").trim()),
  );
  if (previousError) form.querySelector(".messages")?.append(renderError(previousError));
  return h(
    "main",
    { class: "sign-in" },
    h("div", { class: "wreath" }),
    h("p", { class: "wordmark" }, "Laurel"),
    h(
      "div",
      { class: "card" },
      h("h1", {}, "Sign in"),
      form,
      renderNote(
        "The first key is ",
        h("code", {}, "LAUREL_ADMIN_KEY"),
        ", or else in the file that ",
        h("code", {}, "laurel serve"),
        " names when it starts. It is kept until you close this tab.",
      ),
    ),
  );
}
