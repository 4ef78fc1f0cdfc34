-- Events may be deleted once the anchor in `meta` says that they are archived.

DROP TRIGGER IF EXISTS events_never_go;
CREATE TRIGGER events_never_go BEFORE DELETE ON events
    WHEN old.seq > ifnull((SELECT value ->> 'seq' FROM meta WHERE key = 'anchor'), 0)
    BEGIN SELECT RAISE(ABORT, 'audit events are append-only'); END;
