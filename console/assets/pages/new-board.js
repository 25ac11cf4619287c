import { ApiError, buildBoardPath, getJson, requestJson } from "../core/api.js";
import { formatPeriodKind, parseCommaList } from "../core/format.js";
import { buildBoardLink, navigateTo } from "../core/router.js";
import { renderCard, renderHeading, renderJson, renderNote } from "../ui/components.js";
import { h, setChildren } from "../ui/dom.js";
import {
  createForm,
  readFormValues,
  renderCheckbox,
  renderField,
  renderFieldset,
  renderInput,
  renderSelect,
  renderSubmitButton,
} from "../ui/forms.js";
import { presets } from "./presets.js";

const periodKinds = ["hour", "day", "last7d", "week", "month", "quarter", "year", "all"];

/** @type {[string, string][]} */
export const operatorOptions = [
  ["best", "Their best attempt"],
  ["add", "The sum of all"],
  ["set", "Their latest"],
];
/** @type {[string, string][]} */
export const orderOptions = [
  ["desc", "The highest"],
  ["asc", "The lowest"],
];

/** @param {string} name */
export const renderNameField = (name) =>
  renderField(
    "Board name",
    renderInput("name", {
      value: name,
      required: true,
      maxlength: 64,
      pattern: "[A-Za-z0-9][A-Za-z0-9_.:\\-]*",
      placeholder: "weekly-cup",
    }),
    "Letters, digits and _ . : -",
  );

export function renderNewBoardPage() {
  let preset = presets[0].spec;
  const fields = h("div", { class: "stack" }, renderSpecFields(preset));
  const specPreview = h("div");
  const element = createForm([renderNameField(""), fields], renderSubmitButton("Create board"), (values) =>
    createBoard(values.getText("name"), buildSpec(values, preset)),
  );
  const updateSpecPreview = () => setChildren(specPreview, renderJson(buildSpec(readFormValues(element), preset)));
  element.addEventListener("input", updateSpecPreview);
  updateSpecPreview();

  /** @param {Api.Spec} spec */
  function selectPreset(spec) {
    setChildren(fields, renderSpecFields((preset = spec)));
    updateSpecPreview();
  }
  return [
    renderHeading("New board", "Start from a preset, then change what you like."),
    h(
      "div",
      { class: "presets", role: "radiogroup", "aria-label": "Preset" },
      presets.map(({ title, description, sample, spec }) =>
        h(
          "label",
          { class: "card" },
          h("input", { type: "radio", name: "preset", checked: spec === preset, onchange: () => selectPreset(spec) }),
          h("span", { class: "sample", "aria-hidden": "true" }, sample),
          h("b", {}, title),
          h("small", {}, description),
        ),
      ),
    ),
    h(
      "div",
      { class: "split" },
      renderCard("Rules", element),
      h(
        "aside",
        {},
        renderCard(
          "Spec",
          specPreview,
          renderNote("The JSON that the API and the command line accept. The board's settings have every other field."),
        ),
      ),
    ),
  ];
}

/** @param {Api.Spec} spec */
function renderSpecFields({ op, order, decimals = 0, ranks, columns = [], periods = ["all"] }) {
  return [
    h(
      "div",
      { class: "fields" },
      renderField("A member's score is", renderSelect("op", operatorOptions, op)),
      renderField("Who wins", renderSelect("order", orderOptions, order)),
      renderField("Decimals", renderInput("decimals", { type: "number", min: 0, max: 9, value: decimals })),
      renderField(
        "Equal scores rank",
        renderSelect(
          "ranks",
          [
            ["unique", "1, 2, 3, 4"],
            ["shared", "1, 2, 2, 4"],
            ["dense", "1, 2, 2, 3"],
          ],
          ranks,
        ),
      ),
    ),
    renderFieldset(
      "Periods",
      periodKinds.map((kind) =>
        renderCheckbox(formatPeriodKind(kind), "periods", { value: kind, checked: periods.includes(kind) }),
      ),
    ),
    h(
      "div",
      { class: "fields" },
      renderField(
        "Time zone",
        renderSelect(
          "timezone",
          [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])].map((zone) => [zone, zone]),
        ),
        "Where periods begin and end.",
      ),
      renderField("Hold for review above", renderInput("guards.max"), "Optional. The maximum score of one submit."),
      renderField(
        "Columns",
        renderInput("columns", { value: columns.map(({ name }) => name).join(", ") }),
        "Optional. Compared from left to right.",
      ),
      renderField("Formula", renderInput("formula"), "Optional. Like kills*2 + assists."),
    ),
    renderCheckbox("Public: anyone can read it without a key, with names and avatars", "public"),
  ];
}

/** @param {import("../ui/forms.js").FormValues} values @param {Api.Spec} preset @returns {Api.Spec} */
function buildSpec({ getText, getAll }, { tiers, league }) {
  const columns = parseCommaList(getText("columns")).map((name) => ({ name }));
  const max = getText("guards.max").trim();
  return {
    op: getText("op"),
    order: getText("order"),
    decimals: Number(getText("decimals")),
    ranks: getText("ranks"),
    periods: getAll("periods"),
    timezone: getText("timezone"),
    tiers,
    league,
    ...(columns.length > 0 && { columns }),
    ...(getText("formula") && { formula: getText("formula") }),
    ...(max && { guards: { max } }),
    ...(getText("public") && { public: true, public_fields: ["name", "avatar"] }),
  };
}

/**
 * Creates a board. `ensure` prevents overwriting a board of the same name that is created concurrently.
 * @param {string} name
 * @param {Api.Spec} spec
 */
async function createBoard(name, spec) {
  /** @type {{boards: Api.Board[]}} */
  const { boards } = await getJson("v1/boards");
  if (boards.some((board) => board.name === name))
    throw new ApiError({ status: 409, field: "name", detail: `There is already a board called ${name}. Choose another name.` });
  await requestJson("PUT", buildBoardPath(name), { query: { ensure: true }, body: spec });
  navigateTo(buildBoardLink(name));
}
