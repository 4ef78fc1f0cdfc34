#include "tests/support/files.h"

#include "api/model/event.h"
#include "base/file.h"
#include "portal/db/sql.h"

const char *file_with(struct site *site, const char *name, const char *text)
{
    AUTO_ERROR struct error err = {0};
    assert_done(file_write(site_path(site, name), text, FILE_PRIVATE, &err), &err);
    return site_path(site, name);
}

static struct store *open_store(struct site *site)
{
    AUTO_ERROR struct error err = {0};
    struct store *store = store_open(site_path(site, "portal/portal.db"), STORE_WRITE, &err);
    assert_done(store && sql_script(store,
                                    "DROP TRIGGER IF EXISTS events_never_change;"
                                    "DROP TRIGGER IF EXISTS events_never_go",
                                    &err),
                &err);
    return store;
}

void tamper(struct site *site, const char *sql)
{
    AUTO_ERROR struct error err = {0};
    struct store *store = open_store(site);
    assert_done(sql_script(store, sql, &err), &err);
    store_close(store);
}

void tamper_and_rehash(struct site *site, int64_t seq, const char *from, const char *to)
{
    AUTO_ERROR struct error err = {0};
    AUTO_STRLIST struct strlist bodies = {0};
    struct store *store = open_store(site);
    assert_done(
        sql_run(store, "UPDATE events SET body = replace(body, ?, ?) WHERE seq = ?",
                VALUES(TEXT(from), TEXT(to), NUMBER(seq)), &err) &&
            sql_get_texts(store, "SELECT body FROM events ORDER BY seq", NO_VALUES, &bodies, &err),
        &err);
    struct sha256_hex hash = {""};
    for (size_t i = 0; i < bodies.count; i++) {
        hash = event_hash(hash.text, bodies.items[i]);
        assert_done(sql_run(store, "UPDATE events SET hash = ? WHERE seq = ?",
                            VALUES(TEXT(hash.text), NUMBER((int64_t)i + 1)), &err),
                    &err);
    }
    store_close(store);
}
