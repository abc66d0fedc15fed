// Plays churn for churn_judge: node churn.js SCHEMA_FILE URL
import { readFileSync } from "node:fs";
import { Client } from "../../../build/web/package/src/index.js";

const client = await Client.create(JSON.parse(readFileSync(process.argv[2], "utf8")));
client.on("despawn", ({ actor, reason, className, state }) => {
  const extra = className === "crate" ? [state.step, state.items.length, state.label.length] : [];
  if (reason === "disconnected") {
    const { position, health } = state;
    console.log([actor % 2 ** 24, Math.floor(actor / 2 ** 24), position.x, position.y, health,
      ...extra].join(" "));
  }
});
for (const name of ["spawn", "change", "item", "subobjectAdd", "subobjectRemove", "attach"]) {
  client.on(name, ({ state }) => Object.keys(state));
}
client.on("disconnect", ({ reason }) => console.log(reason));
client.setFaults({ lossRatio: 0.1, delaySeconds: 0.03, jitterSeconds: 0.02 });
setInterval(() => (client.update(), client.poses()), 16).unref();
await client.connect(process.argv[3]);
