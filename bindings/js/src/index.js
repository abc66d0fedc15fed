export { Client } from "./client.js";
export { ThrongError } from "./error.js";
export { Predictor } from "./predictor.js";
export * from "./types.js";
