// The package as it was built, and servers on loopback.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export * from "../../../build/web/package/src/index.js";

export const root = fileURLToPath(new URL("../../..", import.meta.url));
export const throng = `${root}build/release/throng`;
export const witness = `${root}build/release/tests/bindings/outpost_witness`;
export const output = (program, ...args) => execFileSync(program, args, { encoding: "utf8" });
export const outpost = JSON.parse(output(witness, "--print-schema"));

export async function until(holds, step = () => {}) {
  for (const deadline = Date.now() + 90_000; !(await holds()); await sleep(10)) {
    if (Date.now() > deadline) {
      throw new Error(`never so: ${holds}`);
    }
    step();
  }
}

/** Starts a server, which ends with the test. Each of `settings` is a --set. */
export async function serve(test, settings = [], [program, ...args] = [witness]) {
  const all = ["server.listen=127.0.0.1:0", "websocket.listen=127.0.0.1:0", ...settings];
  const child = spawn(program, [...args, ...all.map((one) => `--set=${one}`)],
    { stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(child, "exit");
  const log = [];
  createInterface({ input: child.stderr }).on("line", (line) => log.push(line));
  const stop = (signal) => (child.kill(signal), ended);
  test.after(() => stop("SIGKILL"));
  await until(() => log.length > 0);
  const [, url] = /^websocket at (.*)/.exec(log[0]) ?? [];
  if (!url) {
    throw new Error(log.join("\n"));
  }
  return { url, log, stop };
}
