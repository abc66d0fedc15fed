// The other servers of the cluster. Its tab is there only if the server has one.
import { reasonOf, request } from "./api.js";
import { byId, make, terms } from "./dom.js";

/**
 * @typedef {Record<"x" | "y" | "z", (number | null)[]>} Zone
 * @typedef {{name: string, address: string, zone: Zone | null, players: number,
 *   max_players: number}} Server
 * @typedef {Server & {reachable: boolean, refusal: string, copies: number, streamed: number,
 *   asked: number, outbox: number, sent: number, received: number}} Neighbour
 * @typedef {Server & {connected: boolean, behind: boolean, trouble: string,
 *   awaited_players: number, neighbours: Neighbour[]}} Cluster
 */

/** @param {Zone | null} zone */
function zoneText(zone) {
  if (!zone) {
    return "no zone";
  }
  const sides = Object.entries(zone)
    .filter(([, ends]) => ends.some((end) => end !== null))
    .map(([axis, [from, to]]) => `${axis} from ${from ?? "−∞"} to ${to ?? "∞"}`);
  return sides.join(", ") || "everywhere";
}

/**
 * @param {Server} server
 * @param {[text: string, isWell: boolean]} state
 * @param {string} problem
 * @param {[string, string][]} facts
 */
function card(server, [text, isWell], problem, facts) {
  return make("article", "",
    make("div", "title", make("h2", "", server.name), make("span", isWell ? "good" : "bad", text)),
    make("p", "hint", [zoneText(server.zone), server.address].filter(Boolean).join(" · ")),
    ...(problem ? [make("p", "warn", problem)] : []),
    make("dl", "", ...terms([["Players", `${server.players} of ${server.max_players}`], ...facts])),
  );
}

/** @param {Neighbour} one */
const stateOf = (one) => (one.reachable ? "met" : one.refusal ? "refused" : "silent");

/** @param {Neighbour} one */
const neighbourCard = (one) =>
  card(one, [stateOf(one), one.reachable], one.refusal, [
    ["Copies here", String(one.copies)],
    ["Copies there", String(one.streamed)],
    ["Hand-overs under way", `${one.asked} asked, ${one.outbox} in the outbox`],
    ["Handed over, ever", `${one.sent} there, ${one.received} here`],
  ]);

export class ClusterPanel {
  constructor() {
    byId("accept-store").addEventListener("click", async () => {
      if (confirm("What was handed over since the backup stays lost, or stays doubled. Go on?")) {
        await request("cluster/accept_store", { method: "POST" })
          .catch((error) => alert(reasonOf(error)));
      }
    });
  }

  async refresh() {
    /** @type {Cluster} */
    const own = (await request("cluster")).json();
    byId("cluster-tab").hidden = own.name === "";
    byId("accept-store").hidden = !own.behind;
    byId("servers").replaceChildren(
      card(own, [own.connected ? "this server" : "cannot reach NATS", own.connected], own.trouble, [
        ["Players on the way", String(own.awaited_players)],
      ]),
      ...own.neighbours.map(neighbourCard),
    );
  }
}
