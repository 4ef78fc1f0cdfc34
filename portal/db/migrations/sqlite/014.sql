-- Format 14: what a receipt cannot vouch for, and how many reports each VM has yet to send.

ALTER TABLE vms ADD COLUMN spooled INTEGER NOT NULL DEFAULT 0;

-- `others` counts the sessions of other laptops whose programs still ran in the sandbox after the
-- cut, or is -1 if the VM has not said. A `deadline` of 0 is known to have passed.
ALTER TABLE receipts ADD COLUMN others INTEGER NOT NULL DEFAULT -1;
UPDATE receipts SET deadline = 0 WHERE state = 'waiting'
    AND deadline < (unixepoch() - 86400) * 1000;

-- Only security or an admin may lift a stop that has `security_stop` set.
ALTER TABLE vms ADD COLUMN security_stop INTEGER NOT NULL DEFAULT 0;
UPDATE vms SET security_stop = 1 WHERE stop = 'staff';

-- For a VM that is not in service, `last_device` is the `n` of the newest laptop that may have
-- programs there. It is 0 if the VM never joined, or has reported that everything has ended.
ALTER TABLE vms ADD COLUMN last_device INTEGER NOT NULL DEFAULT 0;
UPDATE vms SET last_device = (SELECT ifnull(max(n), 1) FROM devices)
    WHERE state = 'revoked' AND key_hash <> '';

-- Periods that the store lost to a restore or a rollback. A replay has read the events up to
-- `replayed`. `last_device` is the `n` of the newest laptop that the store had afterwards.
CREATE TABLE lost_periods (n INTEGER PRIMARY KEY, cause TEXT NOT NULL, since INTEGER NOT NULL,
    until INTEGER NOT NULL, replayed INTEGER NOT NULL, last_device INTEGER NOT NULL) STRICT;
INSERT INTO lost_periods (cause, since, until, replayed, last_device)
    SELECT 'restore', ifnull(unixepoch(body ->> '$.detail.backup_made'), 0) * 1000, time, 0,
    (SELECT ifnull(max(n), 0) FROM devices WHERE enrolled <= time)
    FROM events WHERE EXISTS (SELECT 1 FROM meta WHERE key = 'restore')
    AND type = 'portal.restored';

-- `block_stamp` orders a laptop's blocks across a rollback: it is the time of the latest one, and
-- rises even if the clock is set back. `witnessed` is the time of the latest lost state that the VM
-- has shown.
ALTER TABLE devices ADD COLUMN block_stamp INTEGER NOT NULL DEFAULT 0;
UPDATE devices SET block_stamp = max(blocked_at, 1) WHERE state <> 'active';
ALTER TABLE vms ADD COLUMN witnessed INTEGER NOT NULL DEFAULT 0;

-- `concerns` counts the stops and ended sessions that staff ordered, and the outflow alerts.
-- `set_aside` lists the ephemeral homes that its agent keeps.
ALTER TABLE vms ADD COLUMN concerns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE vms ADD COLUMN set_aside TEXT NOT NULL DEFAULT '[]';

-- For an attempt that no invite or sign-in backs, `origin` is the certificate or the address that
-- it is counted against. If it came with no certificate, `network` is the wider range of addresses,
-- and `unlogged` says that the audit log had no room for it.
ALTER TABLE enrollments ADD COLUMN origin TEXT NOT NULL DEFAULT '';
ALTER TABLE enrollments ADD COLUMN network TEXT NOT NULL DEFAULT '';
ALTER TABLE enrollments ADD COLUMN unlogged INTEGER NOT NULL DEFAULT 0;
CREATE INDEX enrollments_by_origin ON enrollments (origin, expires) WHERE origin <> '';
CREATE INDEX enrollments_anonymous ON enrollments (network, expires DESC) WHERE network <> '';
ALTER TABLE vms ADD COLUMN disk_state TEXT NOT NULL DEFAULT 'unknown';
CREATE INDEX vms_short_of_disk ON vms (n) WHERE disk_state IN ('over_limit', 'host_full');
