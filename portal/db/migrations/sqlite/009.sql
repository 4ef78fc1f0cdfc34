-- What staff set for a sandbox, what its agent says is in force, and the hosts that it visits.

-- Until now only staff could stop one.
ALTER TABLE vms ADD stop TEXT NOT NULL DEFAULT '';
ALTER TABLE vms ADD stopped_by TEXT NOT NULL DEFAULT '';
ALTER TABLE vms ADD stop_reason TEXT NOT NULL DEFAULT '';
UPDATE vms SET stop = 'staff' WHERE wanted = 'stopped';

-- `egress` holds the organisation's level too, so that a filter finds every sandbox at one.
ALTER TABLE vms ADD home TEXT NOT NULL DEFAULT 'lasting';
ALTER TABLE vms ADD egress TEXT NOT NULL DEFAULT 'model';
ALTER TABLE vms ADD egress_source TEXT NOT NULL DEFAULT 'default';
ALTER TABLE vms ADD egress_hosts TEXT NOT NULL DEFAULT '[]';
ALTER TABLE vms ADD limits TEXT NOT NULL DEFAULT '{}';
ALTER TABLE vms ADD folders TEXT NOT NULL DEFAULT '[]';

ALTER TABLE vms ADD in_force TEXT NOT NULL DEFAULT '{}';
ALTER TABLE vms ADD started INTEGER NOT NULL DEFAULT 0;
ALTER TABLE vms ADD cpu_percent INTEGER NOT NULL DEFAULT 0;
ALTER TABLE vms ADD memory_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE vms ADD disk_bytes INTEGER NOT NULL DEFAULT 0;

CREATE TABLE hosts (
    n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, vm_id TEXT NOT NULL REFERENCES vms (id),
    vm TEXT NOT NULL, user TEXT NOT NULL, host TEXT NOT NULL, status TEXT NOT NULL,
    reached INTEGER NOT NULL, refused INTEGER NOT NULL, reason TEXT NOT NULL,
    last_seen INTEGER NOT NULL, search TEXT NOT NULL DEFAULT '', UNIQUE (vm_id, host)) STRICT;
CREATE INDEX hosts_by_seen ON hosts (last_seen);
