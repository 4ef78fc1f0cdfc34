-- The signed checkpoints of the audit log, by the event that each ends at.

CREATE TABLE checkpoints (seq INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT;
