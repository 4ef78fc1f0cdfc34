#include "portal/db/migrations.h"

#include <stddef.h>

/* `fingerprint` is that of a mapped certificate. While a grant is pending, `cert_expires` is when
 * it lapses. `old_admin` is the staff record whose key a sign-in proved that it has. */
const char *const migration_staff[] = {
    "ALTER TABLE admins ADD COLUMN source TEXT NOT NULL DEFAULT 'request';"
    "ALTER TABLE admins ADD COLUMN fingerprint TEXT NOT NULL DEFAULT '';"
    "CREATE INDEX admins_by_fingerprint ON admins (fingerprint);"
    "CREATE INDEX admins_by_email ON admins (email);"
    "ALTER TABLE enrollments ADD COLUMN old_admin TEXT NOT NULL DEFAULT ''",
    NULL,
};
