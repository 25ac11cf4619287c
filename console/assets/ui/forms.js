import { ApiError } from "../core/api.js";
import { renderError } from "./components.js";
import { h, setChildren } from "./dom.js";
import { renderIcon } from "./icons.js";

/** @typedef {import("./dom.js").Attributes} Attributes */

/** @param {Child} label @param {HTMLElement} control @param {Child} [hint] */
export const renderField = (label, control, hint) =>
  h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", {}, hint));

/**
 * Renders a text input. Scores use it too, because a number input would round them.
 * @param {string} name
 * @param {Attributes} [attributes]
 */
export const renderInput = (name, attributes) =>
  h("input", { name, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });

/** @param {string} name @param {[string, string][]} options Pairs of value and label. @param {string} [selectedValue] @param {Attributes} [attributes] */
export const renderSelect = (name, options, selectedValue, attributes) =>
  h(
    "select",
    { name, ...attributes },
    options.map(([value, label]) => h("option", { value, selected: value === selectedValue }, label)),
  );

/** @param {Child} label @param {string} name @param {Attributes} [attributes] */
export const renderCheckbox = (label, name, attributes) =>
  h("label", { class: "checkbox" }, h("input", { type: "checkbox", name, ...attributes }), label);

/** @param {string} legend @param {Child[]} children */
export const renderFieldset = (legend, ...children) =>
  h("fieldset", {}, h("legend", {}, legend), h("div", { class: "row" }, children));

/** @param {string} name @param {unknown} value @param {Attributes} [attributes] */
export function renderJsonEditor(name, value, attributes) {
  const text = JSON.stringify(value, null, 2);
  return h(
    "textarea",
    { name, spellcheck: "false", rows: Math.min(Math.max(text.split("\n").length + 1, 6), 28), ...attributes },
    text,
  );
}

/** @param {Child} label @param {() => unknown} onclick @param {Attributes} [attributes] */
export const renderButton = (label, onclick, attributes) => h("button", { type: "button", onclick, ...attributes }, label);

/** @param {import("./icons.js").IconName} name @param {string} label @param {() => unknown} onclick @param {Attributes} [attributes] */
export const renderIconButton = (name, label, onclick, attributes) =>
  renderButton(renderIcon(name), onclick, { class: "icon-button", "aria-label": label, title: label, ...attributes });

/** @typedef {{getText: (name: string) => string, getAll: (name: string) => string[]}} FormValues */

/** @param {HTMLFormElement} element @returns {FormValues} */
export function readFormValues(element) {
  const data = new FormData(element);
  return { getText: (name) => String(data.get(name) ?? ""), getAll: (name) => data.getAll(name).map(String) };
}

/**
 * Creates a form that ignores submits while `onSubmit` is pending. An error is shown above the buttons, and the field
 * that it names is marked invalid and focused.
 * @param {Child} fields
 * @param {Child} buttons
 * @param {(values: FormValues) => unknown} onSubmit
 */
export function createForm(fields, buttons, onSubmit) {
  const messages = h("div", { class: "messages" });
  const element = h("form", { class: "stack" }, fields, messages, h("div", { class: "row buttons" }, buttons));
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    setChildren(messages);
    for (const control of element.elements) control.ariaInvalid = null;
    try {
      await onSubmit(readFormValues(element));
    } catch (error) {
      setChildren(messages, renderError(error));
      const invalidControl = error instanceof ApiError && element.elements.namedItem(error.field);
      if (invalidControl instanceof HTMLElement) {
        invalidControl.ariaInvalid = "true";
        invalidControl.focus();
      }
    } finally {
      element.ariaBusy = null;
    }
  });
  return element;
}

/** @param {Child} label @param {string} [className] */
export const renderSubmitButton = (label, className = "primary") => h("button", { class: className }, label);

/**
 * Creates a single-field form that is submitted with Enter.
 * @param {string} label
 * @param {Attributes} attributes
 * @param {(text: string) => unknown} onSubmit
 */
export function createSearchForm(label, attributes, onSubmit) {
  const input = renderInput("find", { "aria-label": label, placeholder: label, enterkeyhint: "go", ...attributes });
  const handleSubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    onSubmit(input.value);
  };
  return h("form", { class: "search-form", onsubmit: handleSubmit }, renderIcon("search"), input);
}
