export type { Outcome } from "./batch.js";
export type { Board } from "./board.js";
export { type Code, LaurelError } from "./errors.js";
export { Laurel } from "./laurel.js";
export type { Decimal, Input, Timestamp } from "./scalars.js";
export { sign } from "./sign.js";
export type { Config } from "./transport.js";
export type * from "./types.js";
export type { View } from "./view.js";
