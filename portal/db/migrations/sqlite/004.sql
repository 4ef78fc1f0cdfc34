-- Imports of people, and their rows from staging until they are carried out.

CREATE TABLE people_imports (
    n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, actor TEXT NOT NULL, address TEXT NOT NULL,
    file TEXT NOT NULL, started INTEGER NOT NULL, state TEXT NOT NULL DEFAULT 'staging',
    reason TEXT NOT NULL, total INTEGER NOT NULL, done INTEGER NOT NULL DEFAULT 0,
    spared INTEGER NOT NULL DEFAULT 0) STRICT;
CREATE TABLE people_import_rows (
    import INTEGER NOT NULL, position INTEGER NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (import, position)) STRICT, WITHOUT ROWID;
