// Ties the panels together. All that they share is which player and which actor are chosen.
import { poll, request } from "./api.js";
import { ByteTable } from "./bytes.js";
import { ClusterPanel } from "./cluster.js";
import { byId } from "./dom.js";
import { ExplainCard } from "./explain.js";
import { showClasses, showView } from "./legends.js";
import { WorldMap } from "./map.js";
import { PlayerList } from "./players.js";
import { PolicyEditor } from "./policy.js";
import { Vitals } from "./vitals.js";
import { World } from "./world.js";

let picked = "";

const vitals = new Vitals(() => {
  // The ids of the last run now mean others.
  pickPlayer("");
  chooseActor("");
});
const map = new WorldMap(chooseActor);
const players = new PlayerList(pickPlayer);
const card = new ExplainCard((id) => players.name(id), pickPlayer, () => vitals.status);
const policy = new PolicyEditor();
const bytes = new ByteTable();
const cluster = new ClusterPanel();

/** @param {string} player */
function pickPlayer(player) {
  picked = player;
  players.mark(player);
  card.choose(map.chosen, picked);
  map.closeUp();
}

/** @param {string} actor */
function chooseActor(actor) {
  map.chosen = actor;
  card.choose(actor, picked);
}

async function refreshWorld() {
  const player = picked;
  const world = new World((await request(`world?player=${player}`)).bytes);
  if (player !== picked || !vitals.status) {
    return;
  }
  if (player && !world.hasView) {
    pickPlayer("");
  }
  map.show(world, vitals.status);
  showView(world, vitals.status, players.name(player));
  showClasses(world, vitals.status, chooseActor);
}

byId("view-close").addEventListener("click", () => pickPlayer(""));
byId("explain-close").addEventListener("click", () => chooseActor(""));

const panels = ["players", "policy", "cluster"];
for (const panel of panels) {
  byId(`${panel}-tab`).addEventListener("click", () => {
    for (const each of panels) {
      byId(each).hidden = each !== panel;
      byId(`${each}-tab`).ariaSelected = String(each === panel);
    }
  });
}

poll(250, () => vitals.refresh());
poll(125, refreshWorld);
poll(200, () => card.refresh());
poll(1000, () => players.refresh());
poll(1000, () => bytes.refresh());
poll(1000, () => policy.refresh());
poll(1000, () => cluster.refresh());
