-- Spend. Months and days are counted from 1970, in billing time. Amounts are decimal text or, in a
-- `series`, packed as portal/spend/series.h describes.

-- `revision` rises with each change that can affect a budget, except changes to estimates.
CREATE TABLE spend_state (revision INTEGER NOT NULL, estimated INTEGER NOT NULL,
    webhook_seq INTEGER NOT NULL) STRICT;
INSERT INTO spend_state VALUES (0, 0, 0);

-- Who had which team or project, from the day `since`.
CREATE TABLE assignments (user TEXT NOT NULL, kind INTEGER NOT NULL, since INTEGER NOT NULL,
    key TEXT NOT NULL, name TEXT NOT NULL, made INTEGER NOT NULL,
    PRIMARY KEY (user, kind, since)) STRICT, WITHOUT ROWID;
CREATE INDEX assignments_by_key ON assignments (kind, key);
INSERT INTO assignments SELECT email, 0, 0, team_key, team, added FROM users WHERE team <> '';
INSERT INTO assignments SELECT email, 1, 0, fold(project), project, added FROM users
    WHERE project <> '';

-- What was imported is kept as it came, so that any import can be undone.
CREATE TABLE spend_imports (n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL, actor TEXT NOT NULL, time INTEGER NOT NULL, touched INTEGER NOT NULL,
    dry_run INTEGER NOT NULL, edition INTEGER NOT NULL DEFAULT 0,
    rows INTEGER NOT NULL DEFAULT 0, bundles INTEGER NOT NULL DEFAULT 0,
    files TEXT NOT NULL, changes TEXT NOT NULL DEFAULT '[]') STRICT;
CREATE INDEX spend_imports_by_state ON spend_imports (state, touched);
CREATE TABLE spend_spans (import INTEGER NOT NULL, month INTEGER NOT NULL,
    currency TEXT NOT NULL, part INTEGER NOT NULL, account TEXT NOT NULL, kind INTEGER NOT NULL,
    start INTEGER NOT NULL, end INTEGER NOT NULL, rate TEXT NOT NULL,
    PRIMARY KEY (import, month, currency, part, account)) STRICT, WITHOUT ROWID;
CREATE INDEX spend_spans_by_month ON spend_spans (month);
CREATE TABLE spend_items (n INTEGER PRIMARY KEY, service TEXT NOT NULL, sku TEXT NOT NULL,
    location TEXT NOT NULL, UNIQUE (service, sku, location)) STRICT;
CREATE TABLE spend_bundles (n INTEGER PRIMARY KEY, import INTEGER NOT NULL,
    month INTEGER NOT NULL, currency TEXT NOT NULL, project TEXT NOT NULL,
    part INTEGER NOT NULL, account TEXT NOT NULL, charges TEXT NOT NULL) STRICT;
CREATE INDEX spend_bundles_by_import ON spend_bundles (import, month, currency, project);
CREATE INDEX spend_bundles_by_group ON spend_bundles (month, currency, project);

-- A row of spend_editions is an import generation: one attempt to update the sums for an import or
-- its undoing. Its sums are written in small batches and stay invisible until it is applied. A sum
-- is valid from the generation in `born` until the one in `died`.
CREATE TABLE spend_editions (n INTEGER PRIMARY KEY, import INTEGER NOT NULL,
    applied INTEGER NOT NULL DEFAULT 0, touched INTEGER NOT NULL,
    month INTEGER NOT NULL DEFAULT -1, currency TEXT NOT NULL DEFAULT '',
    project TEXT NOT NULL DEFAULT '', bundles INTEGER NOT NULL DEFAULT 0,
    changes TEXT NOT NULL DEFAULT '[]') STRICT;
CREATE INDEX spend_editions_unapplied ON spend_editions (n) WHERE NOT applied;
CREATE TABLE spend_sums (month INTEGER NOT NULL, detailed INTEGER NOT NULL,
    owner TEXT NOT NULL, currency TEXT NOT NULL, born INTEGER NOT NULL, model TEXT NOT NULL,
    kind TEXT NOT NULL, location TEXT NOT NULL, died INTEGER NOT NULL, covered INTEGER NOT NULL,
    series BLOB NOT NULL,
    PRIMARY KEY (month, detailed, owner, currency, born, model, kind, location))
    STRICT, WITHOUT ROWID;
CREATE INDEX spend_sums_by_location ON spend_sums (month, location) WHERE location <> '';
CREATE INDEX spend_sums_by_death ON spend_sums (died) WHERE died <> 0 AND detailed = 0;

CREATE TABLE spend_estimates (n INTEGER PRIMARY KEY, month INTEGER NOT NULL,
    detailed INTEGER NOT NULL, owner TEXT NOT NULL, model TEXT NOT NULL, kind TEXT NOT NULL,
    series BLOB NOT NULL, UNIQUE (month, detailed, owner, model, kind)) STRICT;

-- A budget holds from its month until the next row for it. An amount of '' ends it.
CREATE TABLE budgets (kind INTEGER NOT NULL, key TEXT NOT NULL, since INTEGER NOT NULL,
    name TEXT NOT NULL, amount TEXT NOT NULL, currency TEXT NOT NULL, blocks INTEGER NOT NULL,
    PRIMARY KEY (kind, key, since)) STRICT, WITHOUT ROWID;
CREATE TABLE spend_blocks (user TEXT PRIMARY KEY, budget TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- Events are read by roles that may not see money, so their amounts are kept here.
CREATE TABLE spend_notices (key TEXT PRIMARY KEY, seq INTEGER NOT NULL UNIQUE,
    alert TEXT NOT NULL) STRICT;
