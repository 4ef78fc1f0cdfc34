-- Google Cloud: provisioning, the machines behind VMs, and how far each pull has come.

-- A person's latest run. `notes` holds a remark for each step that left one.
CREATE TABLE provisions (user TEXT PRIMARY KEY REFERENCES users (email),
    state TEXT NOT NULL, step TEXT NOT NULL, project TEXT NOT NULL, machine TEXT NOT NULL,
    adopts_project INTEGER NOT NULL, adopts_machine INTEGER NOT NULL, actor TEXT NOT NULL,
    started INTEGER NOT NULL, step_began INTEGER NOT NULL, due INTEGER NOT NULL,
    failures INTEGER NOT NULL, restart_due INTEGER NOT NULL, operation TEXT NOT NULL,
    error TEXT NOT NULL, fix TEXT NOT NULL, notes TEXT NOT NULL) STRICT;
CREATE INDEX provisions_by_state ON provisions (state, due);

-- `machine_aim` is the state that the portal is bringing the machine to, and `machine_reached` is
-- when it got there.
ALTER TABLE vms ADD machine TEXT NOT NULL DEFAULT '';
ALTER TABLE vms ADD machine_status TEXT NOT NULL DEFAULT '';
ALTER TABLE vms ADD machine_checked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE vms ADD machine_aim TEXT NOT NULL DEFAULT '';
ALTER TABLE vms ADD machine_aimed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE vms ADD machine_reached INTEGER NOT NULL DEFAULT 0;
ALTER TABLE vms ADD machine_operation TEXT NOT NULL DEFAULT '';
ALTER TABLE vms ADD machine_error TEXT NOT NULL DEFAULT '';
ALTER TABLE vms ADD machine_failures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE vms ADD machine_due INTEGER NOT NULL DEFAULT 0;
CREATE INDEX vms_by_machine ON vms (machine);
CREATE INDEX vms_with_machine_error ON vms (name) WHERE machine_error <> '';

CREATE TABLE pulls (source TEXT PRIMARY KEY, succeeded INTEGER NOT NULL DEFAULT 0,
    error TEXT NOT NULL DEFAULT '', place TEXT NOT NULL DEFAULT '{}') STRICT;
INSERT INTO pulls (source) VALUES ('billing'), ('logs');

-- `tried` is 0 unless the resource itself was refused.
CREATE TABLE log_cursors (resource TEXT PRIMARY KEY, through INTEGER NOT NULL,
    tried INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE model_calls (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
