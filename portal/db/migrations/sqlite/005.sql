-- Staff by sign-in and by smart card. `fingerprint` identifies a mapped certificate. While a grant
-- is pending, `cert_expires` is when it lapses. `old_admin` is the staff record whose key the sign-
-- in proved that it holds.

ALTER TABLE admins ADD COLUMN source TEXT NOT NULL DEFAULT 'request';
ALTER TABLE admins ADD COLUMN fingerprint TEXT NOT NULL DEFAULT '';
CREATE INDEX admins_by_fingerprint ON admins (fingerprint);
CREATE INDEX admins_by_email ON admins (email);
ALTER TABLE enrollments ADD COLUMN old_admin TEXT NOT NULL DEFAULT '';
