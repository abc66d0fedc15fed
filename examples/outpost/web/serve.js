// Serves the page on loopback: node serve.js CLIENT_FOLDER SCHEMA_FILE PORT
// Any web server would do, given the package as /throng/ and the schema as /schema.json.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

/** @param {{page: string, client: string, schema: unknown, port?: number}} site */
export async function servePage({ page, client, schema, port = 0 }) {
  const server = createServer(async (request, response) => {
    try {
      // URL has resolved every "..".
      const path = new URL(`http://page${request.url}`).pathname.replace(/\/$/, "/index.html");
      const file = path.startsWith("/throng/") ? join(client, path.slice(8)) : join(page, path);
      const body = path === "/schema.json" ? JSON.stringify(schema) : await readFile(file);
      response.writeHead(200, { "Content-Type": TYPES[extname(path)] ?? "text/plain" }).end(body);
    } catch {
      response.writeHead(404).end();
    }
  }).listen(port, "127.0.0.1");
  await once(server, "listening");
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [client, schemaFile, port] = process.argv.slice(2);
  const page = fileURLToPath(new URL(".", import.meta.url));
  const schema = JSON.parse(await readFile(schemaFile, "utf8"));
  await servePage({ page, client, schema, port: Number(port) });
  console.log(`play at http://127.0.0.1:${port}/`);
}
