import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { after, test } from "node:test";
import { servePage } from "../../../examples/outpost/web/serve.js";
import { launchChromium } from "../../host/admin/browser.js";
import { outpost, output, root, serve, serveNats, until } from "./rig.js";

const folder = mkdtempSync(`${tmpdir()}/throng-`);
const browser = await launchChromium();
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

async function open(t, url, { page = `${root}examples/outpost/web`, name = "ann" } = {}) {
  const site = await servePage({ page, client: `${root}build/web/package/src`, schema: outpost });
  t.after(() => site.close());
  const tab = await browser.newPage({ ignoreHTTPSErrors: true });
  t.after(() => tab.close());
  const errors = [];
  tab.on("pageerror", (error) => errors.push(error));
  await tab.goto(`http://127.0.0.1:${site.address().port}/?server=${url}&name=${name}`);
  return { tab, errors };
}

test("Chromium and a C++ client see each other move over wss, with no correction", async (t) => {
  output("sh", "-c", "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes " +
    `-subj /CN=localhost -out ${folder}/chain.pem -keyout ${folder}/key.pem 2>/dev/null`);
  const { url, log } = await serve(t,
    [`websocket.certificate_file=${folder}/chain.pem`, `websocket.key_file=${folder}/key.pem`]);
  const { tab, errors } = await open(t, url);
  await tab.waitForFunction(() => globalThis.player?.hero);
  const other = () => tab.evaluate(() => player.client.actors("hero")
    .map((actor) => player.client.interpolated(actor, "hero"))
    .find(({ name }) => name === "witness")?.position);
  await until(other);
  const start = await other();
  await tab.evaluate(() => player.client.setFaults({ delaySeconds: 0.05 }));
  await until(() => tab.evaluate(() => player.client.stats.roundTripSeconds > 0.09));
  await tab.keyboard.down("KeyD");
  await until(() => log.includes("saw ann move"));
  await tab.keyboard.down("KeyW");
  await until(async () => Math.abs((await other()).x - start.x) > 2);
  await tab.waitForFunction(() => player.client.get(player.hero, "hero").position.y > 5);
  assert.equal(await tab.evaluate(() => player.corrections), 0);
  assert.ok(await tab.evaluate(() => player.client.actors("tree").length > 50));
  assert.deepEqual(errors, []);
});

test("a browser crosses a border, and sees, shoots and chats across it", async (t) => {
  const nats = await serveNats(t, folder);
  const program = [`${root}build/release/examples/outpost/outpost`, "--bots", "0",
    `--config=${root}examples/outpost/two-zones.toml`];
  const [west, east] = await Promise.all(["west", "east"].map((name) => serve(t,
    [`cluster.name=${name}`, `cluster.nats=${nats}`, `store.file=${folder}/${name}.db`,
      "admin.listen=0"], program)));
  const ann = await open(t, west.url);
  const bob = await open(t, east.url, { name: "bob" });
  const plays = ({ tab }, zone) => tab.waitForFunction((name) =>
    globalThis.player?.signpost?.name === name && player.hero && !player.isCrossing, zone);
  await Promise.all([plays(ann, "west"), plays(bob, "west")]);

  await bob.tab.keyboard.down("KeyD");
  await bob.tab.waitForFunction(() => player.isCrossing || player.signpost.name === "east");
  await bob.tab.keyboard.up("KeyD");
  await plays(bob, "east");
  await bob.tab.keyboard.press("Enter");
  await bob.tab.keyboard.type("hello, west");
  await bob.tab.keyboard.press("Enter");
  await ann.tab.waitForFunction(() => player.news.includes("bob: hello, west"));
  assert.equal(await ann.tab.evaluate(() => player.client.actors("hero").length), 2);

  const { width, height } = ann.tab.viewportSize();
  await until(async () => {
    await ann.tab.mouse.click(width - 100, height / 2);
    return bob.tab.evaluate(() => player.client.get(player.hero, "hero").health < 100);
  });
  assert.deepEqual([...ann.errors, ...bob.errors], []);

  await ann.tab.goto(/admin page at (.*)/.exec(west.log.join("\n"))[1]);
  await ann.tab.click("#cluster-tab");
  await until(async () => /east\s+met.*Copies here\s+[1-9].*1 there/s.test(
    await ann.tab.innerText("#servers")));
});

test("a bundled client joins from a worker", async (t) => {
  const { url } = await serve(t);
  writeFileSync(`${folder}/package.json`, "{}");
  writeFileSync(`${folder}/index.html`, '<script type="module" src="./main.js"></script>');
  writeFileSync(`${folder}/main.js`, `
    new Worker(new URL("./worker.js", import.meta.url), { type: "module" }).onmessage =
      ({ data }) => (document.title = data);`);
  writeFileSync(`${folder}/worker.js`, `
    import { Client } from "throng";
    Client.create(${JSON.stringify(outpost)}, { gameVersion: 2 }).then(async (client) => {
      client.onCall("news", ({ text }) => postMessage(text));
      await client.connect("${url}", { name: "bob" });
    }).catch((error) => postMessage(String(error)));`);
  output("sh", "-c", `cd ${folder} && npm install --silent ${root}build/web/throng-*.tgz ` +
    "vite@6.3.5 && npx vite build --logLevel error");
  const { tab } = await open(t, url, { page: `${folder}/dist` });
  await until(async () => /^bob|Error/.test(await tab.title()));
  assert.equal(await tab.title(), "bob has come to the outpost");
});
