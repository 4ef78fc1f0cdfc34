-- Who has moved to the new authority during an overlap, and who has not.

CREATE TABLE moves (holder TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Lists fetch each row by its row id, so the three kinds have ranges that an index can serve. The
-- casts give each column one affinity, without which SQLite sorts the whole view.
CREATE INDEX vms_as_stragglers ON vms (CAST(n + 1000000000 AS INTEGER));

CREATE VIEW stragglers AS SELECT * FROM (
    SELECT n AS rowid, id, 'laptop' AS kind, name, user, state, cert_expires, last_seen, search
    FROM devices WHERE +state IN ('active', 'held')
    UNION ALL SELECT CAST(n + 1000000000 AS INTEGER), id, 'vm', name, user, state,
    cert_expires, last_seen, search FROM vms WHERE +state = 'active'
    UNION ALL SELECT CAST(n + 2000000000 AS INTEGER), id, 'staff', email, email, state,
    cert_expires, CAST(0 AS INTEGER), search FROM admins WHERE +state = 'active')
    WHERE (SELECT value ->> 'oldest' < value ->> 'newest' FROM meta WHERE key = 'rotation')
    AND id NOT IN moves;
