-- The first format. Times are milliseconds since 1970. `n` is the row id, which cursors and search
-- indexes refer to. `search` and the `_key` columns hold folded text.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
INSERT INTO meta VALUES ('epoch', lower(hex(randomblob(6))));

CREATE TABLE users (
    n INTEGER PRIMARY KEY, email TEXT NOT NULL UNIQUE, name TEXT NOT NULL, team TEXT NOT NULL,
    project TEXT NOT NULL, added INTEGER NOT NULL,
    name_key TEXT NOT NULL, team_key TEXT NOT NULL, search TEXT NOT NULL DEFAULT '') STRICT;
CREATE INDEX users_by_name ON users (name_key);
CREATE INDEX users_by_team ON users (team_key);

CREATE TABLE admins (
    n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, email TEXT NOT NULL, roles TEXT NOT NULL,
    teams TEXT NOT NULL, state TEXT NOT NULL, cert_expires INTEGER NOT NULL,
    added INTEGER NOT NULL, added_by TEXT NOT NULL, search TEXT NOT NULL DEFAULT '') STRICT;

-- `vouched` is when an invite or an approval last let this very laptop in.
CREATE TABLE devices (
    n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, user TEXT NOT NULL REFERENCES users (email),
    name TEXT NOT NULL, model TEXT NOT NULL, os TEXT NOT NULL, serial TEXT NOT NULL,
    state TEXT NOT NULL, enrolled INTEGER NOT NULL, cert_expires INTEGER NOT NULL,
    last_seen INTEGER NOT NULL, last_address TEXT NOT NULL,
    blocked_at INTEGER NOT NULL DEFAULT 0, blocked_by TEXT NOT NULL DEFAULT '',
    reason TEXT NOT NULL DEFAULT '', cuts INTEGER NOT NULL DEFAULT 0,
    refused_at INTEGER NOT NULL DEFAULT 0, refused_address TEXT NOT NULL DEFAULT '',
    signed_in INTEGER NOT NULL DEFAULT 0, vouched INTEGER NOT NULL DEFAULT 0,
    clock_skew INTEGER NOT NULL DEFAULT 0, replaces TEXT NOT NULL DEFAULT '',
    replaced_by TEXT NOT NULL DEFAULT '',
    name_key TEXT NOT NULL, model_key TEXT NOT NULL, serial_key TEXT NOT NULL,
    search TEXT NOT NULL DEFAULT '') STRICT;
CREATE INDEX devices_by_name ON devices (name_key);
CREATE INDEX devices_by_user ON devices (user);
CREATE INDEX devices_by_model ON devices (model_key);
CREATE INDEX devices_by_serial ON devices (serial_key);
CREATE INDEX devices_by_seen ON devices (last_seen);
CREATE INDEX devices_by_expiry ON devices (cert_expires);
CREATE INDEX devices_by_enrolled ON devices (enrolled);
CREATE VIRTUAL TABLE devices_index USING fts5 (
    text, content = '', columnsize = 0, tokenize = 'trigram case_sensitive 1');

CREATE TABLE invites (
    n INTEGER PRIMARY KEY, code_hash TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL REFERENCES users (email), state TEXT NOT NULL,
    expires INTEGER NOT NULL) STRICT;
CREATE INDEX invites_by_user ON invites (user);

CREATE TABLE enrollments (
    n INTEGER PRIMARY KEY, reference TEXT NOT NULL UNIQUE, user TEXT NOT NULL,
    name TEXT NOT NULL, model TEXT NOT NULL, os TEXT NOT NULL, serial TEXT NOT NULL,
    address TEXT NOT NULL, started INTEGER NOT NULL, expires INTEGER NOT NULL,
    method TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'open',
    step TEXT NOT NULL DEFAULT 'started', reason TEXT NOT NULL DEFAULT '',
    old_device TEXT NOT NULL, device TEXT NOT NULL DEFAULT '', clock_skew INTEGER NOT NULL,
    invite INTEGER NOT NULL, csr TEXT NOT NULL, secret_hash TEXT NOT NULL,
    code_hash TEXT NOT NULL, port INTEGER NOT NULL, state_hash TEXT NOT NULL,
    nonce TEXT NOT NULL, verifier TEXT NOT NULL, person TEXT NOT NULL DEFAULT '',
    approved_by TEXT NOT NULL DEFAULT '', search TEXT NOT NULL DEFAULT '') STRICT;
CREATE INDEX enrollments_by_state_hash ON enrollments (state_hash);
CREATE INDEX enrollments_by_start ON enrollments (started);
CREATE INDEX enrollments_by_end ON enrollments (expires);
CREATE INDEX enrollments_by_user ON enrollments (user);

-- `lease` is the lease that the VM's agent last said it holds, or -1. `acked` is the number of its
-- last report.
CREATE TABLE vms (
    n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL, name_key TEXT NOT NULL,
    user TEXT NOT NULL REFERENCES users (email), address TEXT NOT NULL, added INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'pending', token_hash TEXT NOT NULL,
    token_expires INTEGER NOT NULL, kind TEXT NOT NULL DEFAULT '',
    account TEXT NOT NULL DEFAULT '', key_hash TEXT NOT NULL DEFAULT '',
    cert_expires INTEGER NOT NULL DEFAULT 0, version INTEGER NOT NULL DEFAULT 1,
    wanted TEXT NOT NULL DEFAULT 'running', wanted_version INTEGER NOT NULL DEFAULT 1,
    actual TEXT NOT NULL DEFAULT 'unknown', actual_version INTEGER NOT NULL DEFAULT 0,
    detail TEXT NOT NULL DEFAULT '', last_seen INTEGER NOT NULL DEFAULT 0,
    lease INTEGER NOT NULL DEFAULT -1, acked INTEGER NOT NULL DEFAULT 0,
    search TEXT NOT NULL DEFAULT '') STRICT;
CREATE INDEX vms_by_name ON vms (name_key);
CREATE INDEX vms_by_user ON vms (user);
CREATE INDEX vms_by_token ON vms (token_hash);

CREATE TABLE sessions (
    n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, user TEXT NOT NULL,
    device TEXT NOT NULL REFERENCES devices (id), device_name TEXT NOT NULL,
    vm_id TEXT NOT NULL REFERENCES vms (id), vm TEXT NOT NULL, address TEXT NOT NULL,
    certificate TEXT NOT NULL, started INTEGER NOT NULL, ended INTEGER NOT NULL DEFAULT 0,
    end_wanted INTEGER NOT NULL DEFAULT 0, end_reason TEXT NOT NULL DEFAULT '',
    bytes_in INTEGER NOT NULL DEFAULT 0, bytes_out INTEGER NOT NULL DEFAULT 0,
    bytes_alerted INTEGER NOT NULL DEFAULT 0, search TEXT NOT NULL DEFAULT '') STRICT;
CREATE INDEX sessions_by_device ON sessions (device, ended);
CREATE INDEX sessions_by_vm ON sessions (vm_id, ended);
CREATE INDEX sessions_by_start ON sessions (started);
CREATE VIRTUAL TABLE sessions_index USING fts5 (
    text, content = '', columnsize = 0, tokenize = 'trigram case_sensitive 1');

-- `locked_by` is 0 where no lease bounds the VM.
CREATE TABLE receipts (
    n INTEGER PRIMARY KEY, device TEXT NOT NULL REFERENCES devices (id), cuts INTEGER NOT NULL,
    vm_id TEXT NOT NULL REFERENCES vms (id), vm TEXT NOT NULL, state TEXT NOT NULL,
    started INTEGER NOT NULL, deadline INTEGER NOT NULL, locked_by INTEGER NOT NULL,
    sessions INTEGER NOT NULL DEFAULT 0, processes INTEGER NOT NULL DEFAULT 0,
    milliseconds INTEGER NOT NULL DEFAULT 0) STRICT;
CREATE INDEX receipts_by_device ON receipts (device, cuts);

CREATE TABLE events (
    seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, type TEXT NOT NULL, body TEXT NOT NULL,
    hash TEXT NOT NULL) STRICT;
CREATE INDEX events_by_time ON events (time);
CREATE VIRTUAL TABLE events_index USING fts5 (
    text, content = '', columnsize = 0, tokenize = 'ascii');
CREATE TRIGGER events_never_change BEFORE UPDATE ON events
    BEGIN SELECT RAISE(ABORT, 'audit events are append-only'); END;
CREATE TRIGGER events_never_go BEFORE DELETE ON events
    BEGIN SELECT RAISE(ABORT, 'audit events are append-only'); END;

CREATE TABLE replies (
    caller TEXT NOT NULL, key TEXT NOT NULL, request_hash TEXT NOT NULL, time INTEGER NOT NULL,
    body TEXT NOT NULL, UNIQUE (caller, key)) STRICT;
CREATE INDEX replies_by_time ON replies (time);
