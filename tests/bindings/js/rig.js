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

/** Starts a program, which ends with the test. Gives what `pattern` captures in its log. */
async function start(test, program, args, pattern) {
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe"],
    env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` } });
  const ended = once(child, "close");
  const log = [];
  createInterface({ input: child.stderr }).on("line", (line) => log.push(line));
  const stop = (signal) => (child.kill(signal), ended);
  test.after(() => stop("SIGKILL"));
  const found = () => pattern.exec(log.join("\n"))?.[1];
  await Promise.race([ended, until(() => found() || child.exitCode !== null)]);
  if (!found()) {
    throw new Error(log.join("\n"));
  }
  return { url: found(), log, stop };
}

/** Each of `settings` is a --set. */
export function serve(test, settings = [], [program, ...args] = [witness]) {
  const all = ["server.listen=127.0.0.1:0", "websocket.listen=127.0.0.1:0", ...settings];
  return start(test, program, [...args, ...all.map((one) => `--set=${one}`)],
    /^websocket at (.*)/m);
}

/** Gives its address. */
export async function serveNats(test, folder) {
  const args = ["--addr=127.0.0.1", "--port=-1", "--jetstream", `--store_dir=${folder}`];
  return (await start(test, "nats-server", args, /client connections on (.*)/)).url;
}
