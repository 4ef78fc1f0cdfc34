// A strict stand-in for Google's APIs on a loopback port, each under a path of its own, with an endpoint
// for tests at /test. It writes the key of the one account that it knows.
// Usage: node server.mjs KEY_FILE
import crypto from 'node:crypto';
import fs from 'node:fs';
import http from 'node:http';
import { addInstance, routes as computeRoutes } from './compute.mjs';
import { routes as dataRoutes } from './data.mjs';
import { addProject, routes as projectRoutes } from './projects.mjs';
import { Refusal, check, demand, granted, need, newId, world } from './world.mjs';

const ACCOUNT = 'portal@example-portal.iam.gserviceaccount.com';
const KEY_ID = newId();
const { privateKey, publicKey } = crypto.generateKeyPairSync('rsa', { modulusLength: 2048 });
const tokens = new Set();

function grant() {
  const token = `ya29.${newId()}`;
  tokens.add(token);
  return { access_token: token, expires_in: 3599, token_type: 'Bearer' };
}

function redeem({ text, headers }) {
  demand(headers['content-type'] === 'application/x-www-form-urlencoded', 'the body is not a form');
  const form = Object.fromEntries(new URLSearchParams(text));
  check(form, { 'grant_type!': /^urn:ietf:params:oauth:grant-type:jwt-bearer$/, 'assertion!': /^[-\w]+\.[-\w]+\.[-\w]+$/ });
  const parts = form.assertion.split('.');
  const [header, claims] = parts.slice(0, 2).map((part) => JSON.parse(Buffer.from(part, 'base64url')));
  check(header, { 'alg!': /^RS256$/, 'typ!': /^JWT$/, kid: 'string' });
  check(claims, {
    'iss!': 'string',
    'scope!': /^https:\/\/www\.googleapis\.com\/auth\/cloud-platform$/,
    'aud!': /^https:\/\/oauth2\.googleapis\.com\/token$/,
    'iat!': 'number',
    'exp!': 'number',
  });
  demand(claims.exp - claims.iat <= 3600 && Math.abs(claims.iat - Date.now() / 1000) < 300, 'bad iat or exp');
  const signed = crypto.verify('sha256', Buffer.from(`${parts[0]}.${parts[1]}`), publicKey, Buffer.from(parts[2], 'base64url'));
  if (signed && claims.iss === ACCOUNT && header.kid === KEY_ID) return grant();
  throw Object.assign(new Refusal(400, ''), { body: { error: 'invalid_grant', error_description: 'Invalid JWT Signature.' } });
}

// Lists are added to, and all else is replaced.
function takeOrders({ text }) {
  const { projects = {}, instances = {}, entries = [], charges = [], forgetTokens, ...rest } = JSON.parse(text);
  Object.entries(projects).forEach(([id, given]) => addProject(id, given));
  Object.entries(instances).forEach(([path, given]) => (given ? addInstance(path, { ...world.instances[path], ...given }) : delete world.instances[path]));
  world.entries.push(...entries);
  world.charges.push(...charges);
  if (forgetTokens) tokens.clear();
  Object.assign(world, rest);
  return { ...world, granted: [...granted], entries: undefined, charges: undefined };
}

const routes = [
  { at: 'POST /test', open: true, run: takeOrders },
  { at: 'POST /token/token', open: true, run: redeem },
  {
    at: 'GET /metadata/computeMetadata/v1/instance/service-accounts/default/token',
    open: true,
    run: ({ headers }) => demand(headers['metadata-flavor'] === 'Google', 'Missing Metadata-Flavor') ?? grant(),
  },
  ...projectRoutes, ...computeRoutes, ...dataRoutes,
].map((route) => ({ ...route, pattern: new RegExp(`^${route.at.replaceAll('*', '([^/:]+)')}$`) }));

function run(line, query, headers, text) {
  const route = routes.find(({ pattern }) => pattern.test(line));
  demand(route, `there is no ${line}`);
  const parts = line.match(route.pattern).slice(1);
  if (route.open) return route.run({ text, headers });
  if (!tokens.has(headers.authorization?.replace('Bearer ', ''))) {
    throw new Refusal(401, 'Request had invalid authentication credentials.');
  }
  check(query, route.query ?? {}, 'query');
  demand(route.body ? headers['content-type'] === 'application/json' : !text, `a wrong body for ${line}`);
  demand(line.startsWith('GET') || 'content-length' in headers, 'Length Required');
  const body = route.body && JSON.parse(text);
  if (route.body) check(body, route.body);
  if (route.needs) need(route.needs, parts[0]);
  return route.run({ parts, query, body });
}

const server = http.createServer(async (request, response) => {
  const chunks = [];
  for await (const chunk of request) chunks.push(chunk);
  const url = new URL(request.url, 'http://127.0.0.1');
  const line = `${request.method} ${url.pathname}`;
  const fault = url.pathname !== '/test' && world.faults.find(({ match, times }) => `${line}\n`.includes(match) && times !== 0);
  if (url.pathname !== '/test') world.requests.push(`${line}\n`);
  if (fault?.times) fault.times--;
  if (fault?.hang) return;
  let [status, body] = [200];
  try {
    if (fault?.status) throw new Refusal(fault.status, `Fault ${fault.status}.`, fault.error);
    body = run(line, Object.fromEntries(url.searchParams), request.headers, Buffer.concat(chunks).toString());
  } catch (error) {
    if (!(error instanceof Refusal)) world.violations.push(error.stack);
    [status, body] = [error.code ?? 500, error.body ?? {}];
  }
  if (fault?.lose) request.socket.destroy();
  else response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
});

await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
fs.writeFileSync(process.argv[2], JSON.stringify({
  type: 'service_account',
  private_key_id: KEY_ID,
  private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
  client_email: ACCOUNT,
}), { mode: 0o600 });
console.log(`port ${server.address().port} is ready`);
