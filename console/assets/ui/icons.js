import { svg } from "./dom.js";

const iconPaths = {
  boards: "M3 20v-8h6v8M9 20V5h6v15M15 20v-5h6v5M2 20h20",
  key: "M11 13l9-9M17 7l3 3M12 16a4 4 0 1 1-8 0a4 4 0 0 1 8 0",
  send: "M21 3L10 14M21 3l-7 18l-4-7l-7-4z",
  pulse: "M2 12h5l3-8l4 16l3-8h5",
  book: "M12 6c-2-2-6-2-9-1v14c3-1 7-1 9 1c2-2 6-2 9-1V5c-3-1-7-1-9 1v14",
  plus: "M12 5v14M5 12h14",
  upload: "M12 15V4M7 9l5-5l5 5M4 16v4h16v-4",
  download: "M12 4v11M7 10l5 5l5-5M4 16v4h16v-4",
  search: "M20 20l-5-5M17 10.5a6.5 6.5 0 1 1-13 0a6.5 6.5 0 0 1 13 0",
  previous: "M14 6l-6 6l6 6",
  next: "M10 6l6 6l-6 6",
  first: "M17 6l-6 6l6 6M7 6v12",
  last: "M7 6l6 6l-6 6M17 6v12",
  theme: "M21 12a9 9 0 1 1-18 0a9 9 0 0 1 18 0M12 3v18M12 8h8M12 12h9M12 16h8",
  signOut: "M10 4H4v16h6M10 12h11M17 8l4 4l-4 4",
};

/** @typedef {keyof typeof iconPaths} IconName */

/** @param {IconName} name */
export const renderIcon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: iconPaths[name] }));
