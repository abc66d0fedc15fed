// node trouble_test.js INSPECTED_GAME
// The inspector across restarts and stalls, with two users, and without a mouse or a wide window.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import test from "node:test";
import { launchChromium, startGame } from "./browser.js";

/** @import { Page } from "playwright-core" */

const browser = await launchChromium();
let game = await startGame(["ada", "bo"]);
/** @type {string[]} */
const faults = [];

/** Each has a storage of its own. */
async function newUser(viewport = { width: 1280, height: 720 }) {
  const opened = await browser.newPage({ viewport });
  opened.setDefaultTimeout(60_000);
  opened.on("pageerror", (error) => faults.push(error.message));
  await opened.goto(game.url);
  return opened;
}

const page = await newUser();

/**
 * @param {string} selector
 * @param {string | RegExp} text
 * @param {Page} on
 */
const shows = (selector, text, on = page) =>
  on.locator(selector, { hasText: text }).first().waitFor();

async function restart(names = ["ada", "bo"], meanwhile = async () => {}) {
  await game.stop();
  await shows("#link", "no connection");
  await meanwhile();
  game = await startGame(names, { url: game.url });
  await shows("#link", "live");
}

/**
 * @param {Page} on
 * @param {number} distance
 */
async function editCull(on, distance) {
  await on.click("#policy-tab");
  await shows("#policy-verdict", /./, on);
  const text = await on.inputValue("#policy-text");
  await on.fill("#policy-text", text.replace(/cull_distance = \d+/, `cull_distance = ${distance}`));
  await shows("#policy-verdict", "Valid", on);
}

/**
 * Changes what the page is told on one route, until the result is called.
 * @param {string} route
 * @param {(json: any) => void} change
 */
async function falsify(route, change) {
  await page.route(`**/api/v1/${route}`, async (request) => {
    const json = await (await request.fetch()).json();
    change(json);
    await request.fulfill({ json });
  });
  return () => page.unrouteAll({ behavior: "wait" });
}

await test("a kick dialog that outlasts a restart kicks nobody", async () => {
  await page.locator("#player-rows .row", { hasText: "ada" }).locator(".kick").click();
  await restart(["eve", "bo"]);
  await shows("#player-rows", "eve");
  await page.click("#kick-confirm");
  await shows("#kick-error", "restarted");
  assert.equal(await game.happenings(), "");
  await page.click("#kick-cancel");
});

await test("rows hold their places under the pointer, and under the keyboard's focus", async () => {
  let slowest = "eve";
  const undo = await falsify("players", ({ players }) => {
    for (const player of players) {
      player.round_trip_ms = player.name === slowest ? 900 : 1;
    }
  });
  await page.click("#player-head [data-key=round_trip_ms]");
  await shows("#player-rows .row:first-child", "eve900");
  await page.hover("#player-rows .row:first-child");
  slowest = "bo";
  await shows("#player-rows .row:last-child", "bo900");
  await page.hover("#map");
  await shows("#player-rows .row:first-child", "bo900");

  await page.focus("#player-head button:last-child");
  await page.keyboard.press("Tab");
  slowest = "eve";
  await shows("#player-rows .row:last-child", "eve900");
  assert.equal(await page.textContent(":focus"), "bo");
  await undo();
});

await test("an overloaded server and a frozen one look bad", async () => {
  const undo = await falsify("status*", ({ steps }) => {
    for (const step of steps) {
      step.fill(13_000, 1);
    }
  });
  await shows("#totals dd.bad", /^195%/);
  await undo();
  game.signal("SIGSTOP");
  await shows(".stale #link", "not answering");
  game.signal("SIGCONT");
  await shows("body:not(.stale) #link", "live");
});

await test("the second of two editors is refused, and shown the difference", async () => {
  const second = await newUser();
  await editCull(page, 111);
  await editCull(second, 222);
  // So that Apply is pressed before the page has heard of the other's change.
  await second.route("**/policy", (route) =>
    route.request().method() === "GET" ? route.abort() : route.continue(),
  );
  await page.click("#policy-apply");
  await shows("#policy-verdict", /Applied until a restart.*download it/);
  await second.click("#policy-apply");
  await shows("#policy-verdict", "has changed", second);
  await second.unrouteAll();
  await shows("#policy-changes", "classes.crate.cull_distance: 100 → 111", second);
  assert.ok(await second.isDisabled("#policy-apply"));
  assert.match(await second.inputValue("#policy-text"), /= 222/);
  await second.close();
});

await test("a policy that a restart has undone is kept, as a draft and as a file", async () => {
  await restart();
  await page.reload();
  await page.click("#policy-tab");
  await shows("#policy-conflict", /no longer in effect.*111 → 100/s);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.click("#policy-download"),
  ]);
  assert.match(await readFile(await download.path(), "utf8"), /cull_distance = 111/);
  await page.click("#policy-insist");
  await shows("#policy-apply:enabled", "Apply");
});

await test("Apply comes back with the server", async () => {
  await restart(["ada"], async () => {
    await page.click("#policy-apply");
    await shows("#policy-verdict", "no connection");
  });
  await page.click("#policy-apply");
  await shows("#policy-verdict", "Applied");
});

await test("a narrow window shows every figure, zooms, and picks actors by key", async () => {
  const phone = await newUser({ width: 390, height: 800 });
  await shows("#totals", "Sent", phone);
  const overflow = await phone.evaluate(() =>
    [...document.querySelectorAll("#totals div, #map-tools, aside, footer")].filter(
      (part) => part.getBoundingClientRect().right > 390,
    ),
  );
  assert.equal(overflow.length, 0);
  await shows("#classes", "crate", phone);
  await phone.press("#map", "Enter");
  await shows("#explain-title", "drone 1.1", phone);
  await phone.press("#map", "n");
  await shows("#explain-title", "pawn", phone);
  for (let count = 0; count < 8; count++) {
    await phone.click("#zoom-in");
  }
  await phone.press("#map", "Enter");
  await phone.locator("#explain").waitFor({ state: "hidden" });
  assert.deepEqual(faults, []);
});

await game.stop();
await browser.close();
