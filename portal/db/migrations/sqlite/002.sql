-- Suspension, what the diagnosis reads, and the indexes behind the overview and the search.

ALTER TABLE users ADD state TEXT NOT NULL DEFAULT 'active';
ALTER TABLE users ADD blocked_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE users ADD blocked_by TEXT NOT NULL DEFAULT '';
CREATE INDEX users_by_state ON users (state);

-- `with_owner` marks a hold that came with a suspension, and so ends with it.
ALTER TABLE devices ADD with_owner INTEGER NOT NULL DEFAULT 0;
CREATE INDEX devices_by_state ON devices (state, cert_expires);
CREATE INDEX devices_by_refusal ON devices (refused_at);

CREATE TABLE tries (
    device TEXT NOT NULL REFERENCES devices (id), stage TEXT NOT NULL, time INTEGER NOT NULL,
    presented INTEGER NOT NULL, fault TEXT NOT NULL, vm_id TEXT NOT NULL,
    certificate TEXT NOT NULL,
    PRIMARY KEY (device, stage)) STRICT, WITHOUT ROWID;

CREATE INDEX receipts_unconfirmed ON receipts (device) WHERE state = 'waiting';
CREATE INDEX sessions_open ON sessions (vm_id) WHERE ended = 0;
CREATE INDEX sessions_by_user ON sessions (user, started);
CREATE INDEX enrollments_by_state ON enrollments (state, started);

CREATE VIRTUAL TABLE users_index USING fts5 (
    text, content = '', columnsize = 0, tokenize = 'trigram case_sensitive 1');
INSERT INTO users_index (rowid, text) SELECT n, search FROM users;
CREATE VIRTUAL TABLE enrollments_index USING fts5 (
    text, content = '', columnsize = 0, tokenize = 'trigram case_sensitive 1');
INSERT INTO enrollments_index (rowid, text) SELECT n, search FROM enrollments;
