import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { Client, outpost, output, root, serve, throng, until } from "./rig.js";

const folder = mkdtempSync(`${tmpdir()}/throng-`);
after(() => rmSync(folder, { recursive: true }));

async function makeClient(t, options = {}) {
  const client = await Client.create(outpost, { gameVersion: 2, ...options });
  const heard = [];
  for (const name of ["join", "redirect", "linkLost", "linkResumed"]) {
    client.on(name, () => heard.push(name));
  }
  client.on("disconnect", ({ reason }) => heard.push(reason));
  t.after(() => {
    client.disconnect();
    return until(() => client.state === "disconnected", () => client.update());
  });
  return { client, heard };
}

test("the module is under 250 kB gzipped", () => {
  assert.ok(gzipSync(readFileSync(`${root}build/web/package/src/throng.wasm`)).length < 250_000);
});

test("a client ends with the right world under churn", async (t) => {
  const { url } = await serve(t, ["server.allow_tools=true"], [throng, "serve", "--players", "1"]);
  writeFileSync(`${folder}/bench.json`, output(throng, "schema", url));
  assert.match(output(`${root}build/release/tests/bindings/churn_judge`, "ws",
    `node ${root}tests/bindings/js/churn.js ${folder}/bench.json`), / 0 faults/);
});

test("a wrong address, a bad ticket and a server that goes away each name the cause", async (t) => {
  output(throng, "ticket", "key", `${folder}/keys`);
  output(throng, "ticket", "key", `${folder}/other`);
  const mint = (keys) => output(throng, "ticket", "mint", "--keys", keys, "--user", "ann").trim();
  const { url, stop } = await serve(t, [`tickets.keys_file=${folder}/keys`]);
  const { client, heard } = await makeClient(t);
  await assert.rejects(client.connect("127.0.0.1:7778"), /unreachable: .* is no ws:/);
  await assert.rejects(client.connect(url), { reason: "ticket_required" });
  await assert.rejects(client.connect(url, { ticket: "x" }), /ticket_invalid: .*not a ticket/);
  await assert.rejects(client.connect(url, { ticket: mint(`${folder}/other`) }),
    { reason: "ticket_invalid" });
  await client.connect(url, { ticket: mint(`${folder}/keys`) });
  await stop("SIGTERM");
  await until(() => heard.at(-1) === "server_stopped");
  await assert.rejects(client.connect(url), /unreachable: cannot open ws:/);
  assert.throws(() => client.get(1, "hreo"), /no class "hreo"; it has hero, cart/);
  assert.throws(() => client.on("spawned", () => {}), /no event "spawned"/);
});

test("values may have getters, and one of the wrong kind is refused", async (t) => {
  const { client } = await makeClient(t);
  const send = (input) => () => client.sendInput("controls", input);
  assert.throws(send({ move: [1, 2, 3] }), /is not an object/);
  assert.throws(send({ arrow: -1 }), /-1 is not a whole number that fits Uint32/);
  assert.throws(send({ move: Object.create({ get x() { return "1"; } }) }), /1 is not a number/);
  assert.throws(() => client.send("queue", new Float32Array(1)), /not a string or a Uint8Array/);
  assert.equal(send({ move: null })(), "gone");
});

test("a client that gets no frames and no timers stays, and stays current", async (t) => {
  const { url } = await serve(t, ["connection.timeout_seconds=3", "connection.resume_seconds=0"]);
  const { client, heard } = await makeClient(t);
  t.mock.method(globalThis, "setInterval", () => 0);
  await client.connect(url, { name: "ann" });
  let changes = 0;
  client.on("spawn", () => ++changes);
  await sleep(Number(process.env.THRONG_HIDDEN_SECONDS ?? 6) * 1000);
  assert.deepEqual(heard, ["join"]);
  assert.ok(changes > 0);
  assert.equal(client.get(client.possessed, "hero").name, "ann");
});

test("a client comes back on a new socket, and learns of a killed server", async (t) => {
  const { url, stop } = await serve(t, ["connection.timeout_seconds=3",
    "connection.resume_seconds=10"]);
  const sockets = [];
  let isCut = false;
  const relay = createServer((near) => {
    const far = connect(new URL(url).port, "127.0.0.1");
    [near, far].forEach((one) => sockets.push(one.on("error", () => near.destroy())));
    isCut ? near.destroy() : near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  t.after(() => (relay.close(), sockets.forEach((one) => one.destroy())));
  await once(relay, "listening");
  const { client, heard } = await makeClient(t);
  await client.connect(`ws://127.0.0.1:${relay.address().port}`);
  await until(() => client.possessed);
  const hero = client.possessed;
  isCut = true;
  sockets.forEach((one) => one.destroy());
  await until(() => heard.length > 1);
  isCut = false;
  await until(() => heard.length > 2);
  assert.equal(client.possessed, hero);
  await stop("SIGKILL");
  await until(() => client.state === "disconnected");
  assert.deepEqual(heard, ["join", "linkLost", "linkResumed", "linkLost", "timed_out"]);
});

test("a client follows a redirect to a URL", async (t) => {
  const [first, second] = [await serve(t), await serve(t, ["server.level=second"])];
  const { client, heard } = await makeClient(t);
  let level;
  client.on("level", (event) => ({ level } = event));
  await client.connect(first.url, { name: `${second.url}` }).catch(() => {});
  await until(() => level === "second");
  assert.ok(heard.includes("redirect"));
});

test("the generated TypeScript gives a game its types", () => {
  const project = `${root}build/web/typed`;
  output("sh", "-c", `rm -rf ${project}; mkdir -p ${project}/node_modules`);
  output("cp", "-r", `${root}build/web/package`, `${project}/node_modules/throng`);
  writeFileSync(`${project}/outpost.json`, JSON.stringify(outpost));
  writeFileSync(`${project}/outpost.mts`,
    output(throng, "schema", `${project}/outpost.json`, "--to", "typescript"));
  writeFileSync(`${project}/game.mts`, `
    import { Client, Predictor } from "throng";
    import { schema } from "./outpost.mjs";
    const client = await Client.create(schema);
    client.on("spawn", (event) => event.className === "hero" && event.state.name.length);
    client.onCall("news", ({ text }) => text.length);
    new Predictor(client, "controls", { cart: (cart, { move }) => (cart.speed += move.y) });
    // @ts-expect-error A cart has no name.
    client.get(1, "cart")?.name;
    // @ts-expect-error Only the server makes it.
    client.call(1, "news");
    // @ts-expect-error It is for nobody.
    client.get(1, "hero")?.visits;`);
  output(`${root}node_modules/.bin/tsc`, "--strict", "--noEmit", "--module", "nodenext", "--target",
    "es2022", `${project}/game.mts`);
});

test("the packed tarball joins a server by following its page", () => {
  output(`${root}tests/bindings/follow.sh`, `${root}docs/javascript.md`);
});
