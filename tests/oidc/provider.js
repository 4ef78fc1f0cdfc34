// The real oidc-provider on a loopback port, with an endpoint for tests at /test.
// Usage: node provider.js REDIRECT_URI [CERT KEY]
import crypto from 'node:crypto';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import Provider from 'oidc-provider';

const [redirectUri, cert, key] = process.argv.slice(2);
const server = cert
  ? https.createServer({ cert: fs.readFileSync(cert), key: fs.readFileSync(key), maxVersion: 'TLSv1.2' })
  : http.createServer();
await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
const issuer = `${cert ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;

// A key is made when it is first named. All but "unpublished" are then in the key set.
const keys = new Map();
function keyNamed(kid, alg) {
  if (!keys.has(kid)) {
    keys.set(kid, alg === 'ES256'
      ? crypto.generateKeyPairSync('ec', { namedCurve: 'P-256' })
      : crypto.generateKeyPairSync('rsa', { modulusLength: kid === 'short' ? 1024 : 2048 }));
  }
  return keys.get(kid);
}

const signers = {
  none: () => Buffer.alloc(0),
  HS256: (text, { publicKey }) =>
    crypto.createHmac('sha256', publicKey.export({ type: 'spki', format: 'pem' })).update(text).digest(),
  RS256: (text, { privateKey }) => crypto.sign('sha256', text, privateKey),
  ES256: (text, { privateKey }) => crypto.sign('sha256', text, { key: privateKey, dsaEncoding: 'ieee-p1363' }),
};

// The real token with those claims changed, or removed where null, and signed again.
function forge(token, { claims = {}, alg = 'RS256', kid = 'first', signer = kid }) {
  const encode = (value) =>
    Buffer.from(JSON.stringify(value, (_, member) => member ?? undefined)).toString('base64url');
  const real = JSON.parse(Buffer.from(token.split('.')[1], 'base64url'));
  const text = `${encode({ alg, kid })}.${encode({ ...real, ...claims })}`;
  return `${text}.${signers[alg](Buffer.from(text), keyNamed(signer, alg)).toString('base64url')}`;
}

const provider = new Provider(issuer, {
  clients: [{ client_id: 'portal', client_secret: 'a secret: 100%', redirect_uris: [redirectUri] }],
  jwks: { keys: [{ ...keyNamed('first').privateKey.export({ format: 'jwk' }), kid: 'first' }] },
  cookies: { keys: ['test'] },
  claims: { email: ['email', 'email_verified'], profile: ['name'] },
  conformIdTokenClaims: false,
  pkce: { required: () => true },
  findAccount: (_, id) => ({
    accountId: id,
    claims: () => ({ sub: id, email: id, email_verified: true, name: 'Signed In' }),
  }),
});

// What a test last sent to /test: `forge` as above, a path to `stall` until the next orders, and
// members to change in `discovery`.
let orders = {};
let release = () => {};
provider.use(async (ctx, next) => {
  if (ctx.path === '/test') {
    orders = JSON.parse(ctx.query.orders);
    release();
    ctx.body = 'ok';
    return;
  }
  console.log(`asked for ${ctx.path}`);
  if (ctx.path === orders.stall) await new Promise((resolve) => { release = resolve; });
  await next();
  if (ctx.path === '/token' && orders.forge && ctx.body.id_token)
    ctx.body.id_token = forge(ctx.body.id_token, orders.forge);
  if (ctx.path === '/.well-known/openid-configuration') Object.assign(ctx.body, orders.discovery);
  if (ctx.path === '/jwks') {
    const published = [...keys].filter(([kid]) => kid !== 'unpublished');
    ctx.body = { keys: published.map(([kid, pair]) => ({ ...pair.publicKey.export({ format: 'jwk' }), kid })) };
  }
});
server.on('request', provider.callback());
console.log(`issuer ${issuer} is ready`);
