// The least that docs/console.md asks of a portal, sharing nothing with this project's own.
//   node minimal.mjs FOLDER [PATH...]
// FOLDER holds server.pem, server.key and the one trusted client.pem. Each PATH is left unserved.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";

const [folder, ...unserved] = process.argv.slice(2);
const me = { kind: "admin", email: "oncall@example.com", roles: ["security"], portal_name: "other" };
const devices = [
  { id: "d1", name: "anna-x1", user: "anna@example.com", serial: "S1", status: "active" },
  { id: "d2", name: "maria-air", user: "maria@example.com", serial: "S2", status: "active" },
  { id: "d3", name: "maria-mbp", user: "maria@example.com", serial: "S3", status: "active" },
];
const events = [];
const streams = new Set();

const refusal = (status, code, title) => ({ status, code, title });

function record(type, target) {
  const time = new Date().toISOString();
  const event = { seq: events.length + 1, time, type, actor: me.email, target, outcome: "ok" };
  const chained = (events.at(-1)?.hash ?? "") + JSON.stringify(event);
  events.push({ ...event, hash: createHash("sha256").update(chained).digest("hex") });
  streams.forEach((catchUp) => catchUp());
}

function filterOf(query) {
  const terms = (query.get("q") ?? "").toLowerCase().split(" ").filter(Boolean);
  const tests = terms.map((term) => {
    const parts = term.match(/^(?:(id|name|user|serial|status|type):)?([\w@.-]+)$/);
    if (!parts) throw refusal(400, "bad_filter", `this portal cannot filter by ${term}`);
    const [, field, value] = parts;
    return (row) => (field ? row[field] ?? "" : Object.values(row).join(" ")).toLowerCase().includes(value);
  });
  return (row) => tests.every((test) => test(row));
}

function find(name) {
  const found = devices.filter((device) => [device.id, device.name, device.serial].includes(name));
  if (found.length === 0) throw refusal(404, "not_found", `no laptop is called ${name}`);
  if (found.length > 1) throw refusal(409, "ambiguous", `several laptops are called ${name}`);
  return found[0];
}

function list({ query }) {
  const [, minus, field] = (query.get("sort") ?? "name").match(/^(-?)(.*)/);
  const rows = devices.filter(filterOf(query));
  rows.sort((a, b) => (a[field] ?? "").localeCompare(b[field] ?? ""));
  return { rows: minus ? rows.reverse() : rows };
}

function resolve({ body }) {
  const rows = body.names.map(find);
  return { rows, others: devices.filter((other) => other.user === rows[0].user && other !== rows[0]) };
}

function revoke({ body }) {
  const rows = body.ids.map(find).map((device) => {
    const changed = device.status !== "revoked";
    device.status = "revoked";
    if (changed) record("device.revoked", device.name);
    return { ...device, changed };
  });
  return { rows };
}

function stream({ query, request, response }) {
  const wanted = filterOf(query);
  const back = Math.max(events.length - Number(query.get("backlog")), 0);
  let seq = Number(request.headers["last-event-id"] ?? query.get("after") ?? back);
  const send = (head, data) => response.write(`${head}id: ${seq}\ndata: ${JSON.stringify(data)}\n\n`);
  const beat = () => send("event: heartbeat\n", { seq });
  const catchUp = () => {
    for (const event of events.slice(seq)) {
      seq = event.seq;
      if (wanted(event)) send("", event);
    }
  };
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  beat();
  catchUp();
  const timer = setInterval(beat, 1000);
  streams.add(catchUp);
  response.on("close", () => {
    clearInterval(timer);
    streams.delete(catchUp);
  });
}

const routes = {
  "GET /v1/whoami": () => me,
  "GET /v1/devices": list,
  "POST /v1/devices/resolve": resolve,
  "POST /v1/devices/revoke": revoke,
  "GET /v1/events/stream": stream,
};

async function serve(request, response) {
  const url = new URL(request.url, "https://localhost");
  const route = unserved.includes(url.pathname) ? null : routes[`${request.method} ${url.pathname}`];
  console.log(request.method, request.url);
  if (!route) return response.writeHead(404).end("<h1>Not Found</h1>");
  let text = "";
  for await (const piece of request) text += piece;
  try {
    const reply = route({ query: url.searchParams, body: JSON.parse(text || "{}"), request, response });
    if (reply) response.end(JSON.stringify(reply));
  } catch (problem) {
    response.writeHead(problem.status ?? 400).end(JSON.stringify(problem));
  }
}

const read = (name) => readFileSync(`${folder}/${name}`);
const tls = { cert: read("server.pem"), key: read("server.key"), ca: read("client.pem"), requestCert: true };
record("device.enrolled", "anna-x1");
const server = createServer(tls, serve).listen(0, "127.0.0.1", () => {
  console.log(`https://127.0.0.1:${server.address().port} is ready`);
});
