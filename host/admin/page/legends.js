// What lies over the map and says what its colours mean.
import { classColour, colours, rateColours } from "./colours.js";
import { byId, legendKey, make } from "./dom.js";
import { short, whole } from "./units.js";
import { classBits } from "./world.js";

/** @import { Status } from "./api.js" */
/** @import { World } from "./world.js" */

const mostUnplaced = 24;

byId("ramp").style.background = `linear-gradient(to right, ${rateColours.join()})`;

/**
 * @param {World} world
 * @param {Status} status
 * @param {string} name Of the player whose view it holds.
 */
export function showView(world, status, name) {
  byId("view").hidden = !world.hasView;
  byId("view-name").textContent = name;
  const updates = world.rates.reduce((sum, hz) => sum + Math.max(hz, 0), 0);
  byId("view-counts").textContent =
    `${whole(world.seen.length)} actors, ${whole(updates)} updates/s`;
  const labels = ["0", short(status.tick_rate / 2), `${status.tick_rate} Hz`];
  byId("ramp-labels").replaceChildren(...labels.map((label) => make("span", "", label)));
  byId("view-keys").replaceChildren(
    legendKey(colours.still, "idle", whole(world.rates.filter((hz) => hz === 0).length)),
    legendKey(colours.paused, "paused", whole(world.rates.filter((hz) => hz < 0).length)),
  );
}

/**
 * Actors without a position are not on the map, so each gets a button.
 * @param {World} world
 * @param {Status} status
 * @param {(actor: string) => void} onClick
 */
export function showClasses(world, status, onClick) {
  const { counts, unplaced } = world.census();
  const keys = status.classes.flatMap(({ name }, index) => {
    const colour = world.hasView ? colours.unsent : classColour(index);
    return counts[index] ? [legendKey(colour, name, whole(counts[index]))] : [];
  });
  if (world.isPartial) {
    keys.push(make("li", "", make("b", "warn", `only the first ${whole(world.slots)} are shown`)));
  }
  byId("classes").replaceChildren(...keys);

  const box = byId("unplaced");
  const buttons = unplaced.slice(0, mostUnplaced).map((slot) => {
    const id = world.idOf(slot);
    const name = status.classes[world.kinds[slot] & classBits]?.name;
    const button = make("button", "small", `${name} ${id}`);
    button.addEventListener("click", () => onClick(id));
    return button;
  });
  if (unplaced.length > mostUnplaced) {
    buttons.push(make("span", "hint", `${whole(unplaced.length - mostUnplaced)} more`));
  }
  // Replacing a button between press and release would lose the click.
  if (box.textContent !== buttons.map((button) => button.textContent).join("")) {
    box.replaceChildren(...buttons);
  }
}
