-- Who made each invite and join token, so that they end with that person's staff certificate.

ALTER TABLE invites ADD issued_by TEXT NOT NULL DEFAULT '';
CREATE INDEX invites_by_issuer ON invites (issued_by) WHERE state = 'open';
ALTER TABLE vms ADD added_by TEXT NOT NULL DEFAULT '';
