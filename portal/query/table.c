#include "portal/query/table.h"

#include "base/fold.h"
#include "base/text.h"
#include "portal/sessions/store.h"

#define COLUMNS(...) ((const struct column[]){__VA_ARGS__, {0}})
#define CONDITIONS(...) .conditions = ((const char *const[]){__VA_ARGS__, NULL})
#define STATUS                                                                                     \
    "(CASE WHEN state = 'active' AND cert_expires <= now() THEN 'expired' ELSE state END)"
#define STATUS_CONDITIONS                                                                          \
    CONDITIONS("active", "state = 'active' AND cert_expires > now()", "expired",                   \
               "state = 'active' AND cert_expires <= now()", "held", "state = 'held'", "revoked",  \
               "state = 'revoked'")
#define IN_BODY(name)                                                                              \
    {                                                                                              \
        name, .value = "coalesce(body ->> '" name "', '')"                                         \
    }

#define OPEN_SESSIONS(column, table)                                                               \
    "(SELECT count(*) FROM sessions WHERE " column " = " table ".id AND ended = 0)"

/* Google's word on a machine counts until the wish has been carried out there. */
#define MACHINE_LAGS "machine_aim <> '' AND (machine_aim <> wanted OR NOT machine_reached)"
#define MACHINE_FAILS "machine_aim = wanted AND NOT machine_reached AND machine_error <> ''"
#define AGENT_HAS_OBEYED VM_IS_HEARD " AND actual = wanted AND actual_version >= wanted_version"
#define VM_FAILS_AT_GOOGLE MACHINE_FAILS " AND NOT (" AGENT_HAS_OBEYED ")"
#define MACHINE_IS_BOOTING                                                                         \
    "machine_aim = 'running' AND machine_reached > max(last_seen, now() - 180000) AND NOT "        \
    "(" AGENT_HAS_OBEYED ")"
#define MACHINE_DIFFERENCES                                                                        \
    " WHEN " MACHINE_FAILS " AND NOT (wanted = 'running' AND " AGENT_HAS_OBEYED                    \
    ") THEN machine_error"                                                                         \
    " WHEN (" MACHINE_LAGS " AND NOT (" MACHINE_FAILS ")) OR (" MACHINE_IS_BOOTING ")"             \
    " THEN iif(wanted = 'running', 'its machine is starting', 'its machine is stopping')"          \
    " WHEN machine_aim = 'stopped' AND machine_status = 'RUNNING'"                                 \
    " THEN 'its machine was started outside the portal'"

/* A stop that was confirmed stays true while it is still wanted, though the machine goes silent.
 * Word of an earlier stop confirms nothing: the sandbox may have been started in between. */
#define VM_ACTUAL                                                                                  \
    "iif(" VM_FAILS_AT_GOOGLE                                                                      \
    ", 'failed', iif(iif(wanted = 'stopped' AND actual = 'stopped', " VM_IS_STOPPED                \
    ", " VM_IS_HEARD "), actual, 'unknown'))"
/* Each starts with a quick test that most VMs fail. */
#define VM_ACTUAL_CONDITIONS                                                                       \
    CONDITIONS(                                                                                    \
        "failed",                                                                                  \
        "(actual = 'failed' OR n IN (SELECT n FROM vms WHERE machine_error <> '')) AND " VM_ACTUAL \
        " = 'failed'",                                                                             \
        "unknown", "(actual <> 'running' OR NOT (" VM_IS_HEARD ")) AND " VM_ACTUAL " = 'unknown'")
#define VM_DIFFERENCE                                                                              \
    "(CASE WHEN state = 'pending' THEN 'its agent has not joined' WHEN state = 'revoked' THEN "    \
    "''" MACHINE_DIFFERENCES " WHEN " VM_ACTUAL " = 'unknown' AND NOT (" VM_IS_HEARD               \
    ") THEN 'its agent is not in contact'"                                                         \
    " WHEN actual = wanted AND actual_version >= wanted_version THEN ''"                           \
    " WHEN detail <> '' AND actual_version >= wanted_version THEN detail"                          \
    " WHEN wanted = 'running' THEN 'it is starting' ELSE 'it is stopping' END)"

/* What an agent last said of a sandbox holds only while that is known to run. */
#define WHILE_RUNNING(name, otherwise)                                                             \
    {                                                                                              \
        name, .value = "iif(" VM_ACTUAL " = 'running', " name ", " otherwise ")"                   \
    }
/* A restore closes every session, but only its VM can say whether one has really ended. */
#define SESSION_STATUS                                                                             \
    "(CASE WHEN end_reason = '" END_BY_RESTORE "'"                                                 \
    " AND (SELECT actual_version FROM vms WHERE vms.id = vm_id) = 0 THEN 'unknown'"                \
    " WHEN ended THEN 'closed'"                                                                    \
    " WHEN NOT (SELECT " VM_IS_HEARD " FROM vms WHERE vms.id = vm_id) THEN 'unknown'"              \
    " WHEN end_wanted THEN 'ending' ELSE 'open' END)"
#define RECEIPT_STATUS                                                                             \
    "(CASE WHEN state <> 'waiting' OR NOT (" RECEIPT_IS_OVERDUE ") THEN state"                     \
    " WHEN locked_by THEN 'unreachable' ELSE 'unbounded' END)"

/* Times are shown in whole seconds, and a bound must be rounded up. */
#define RECEIPT_LOCKED_BY                                                                          \
    "iif(state = 'waiting' AND locked_by, (locked_by + " RECEIPT_SHIFT " + 999) / 1000 * 1000, 0)"

/* A VM that is out of service may never report again. After a week the cut stops being an alarm on
 * the Overview, and is `unknown` instead of `unconfirmed`. */
#define WAITING_RECEIPTS "FROM receipts WHERE receipts.state = 'waiting'"
#define AWAITED_RECEIPTS                                                                           \
    WAITING_RECEIPTS " AND (receipts.started > now() - 7 * 86400000"                               \
                     " OR (SELECT vms.state FROM vms WHERE vms.id = vm_id) = 'active')"
#define DEVICE_CUT                                                                                 \
    "(CASE WHEN state = 'active' THEN 'none'"                                                      \
    " WHEN EXISTS (SELECT 1 " AWAITED_RECEIPTS " AND device = devices.id) THEN 'unconfirmed'"      \
    " WHEN EXISTS (SELECT 1 " WAITING_RECEIPTS " AND device = devices.id)"                         \
    " OR EXISTS (SELECT 1 FROM lost_periods WHERE " PERIOD_CONCERNS_DEVICE ") THEN 'unknown'"      \
    " ELSE 'confirmed' END)"

#define VM_WHO_CAN_START                                                                           \
    "(CASE WHEN stop = '' OR state = 'revoked' THEN '' WHEN security_stop THEN 'security'"         \
    " WHEN stop = 'staff' THEN 'helpdesk' ELSE 'owner' END)"

/* An id wins, so that a laptop cannot shield another by taking its id as a name. */
#define DEVICES_NAMED                                                                              \
    "SELECT id FROM devices WHERE id = ?1 UNION ALL SELECT id FROM devices"                        \
    " WHERE (name_key = fold(?1) OR serial_key = fold(?1)) AND fold(?1) <> ''"                     \
    " AND NOT EXISTS (SELECT 1 FROM devices WHERE id = ?1) LIMIT ?2"

/* A name is free again once its VM is revoked, and then means the latest VM to have it. */
#define VMS_NAMED                                                                                  \
    "SELECT id FROM vms WHERE id = ?1 OR name_key = fold(?1)"                                      \
    " ORDER BY id = ?1 DESC, state = 'revoked', n DESC LIMIT min(?2, 1)"

#define ADMIN_STATUS "iif(state <> 'revoked' AND cert_expires <= now(), 'expired', state)"

/* An address means the records that work or could come to, or with none, the latest. */
#define ADMINS_NAMED                                                                               \
    "SELECT id FROM admins WHERE id = ?1 OR (email = fold(?1) AND " ADMIN_IS_LIVE ")"              \
    " OR n = (SELECT iif(max(" ADMIN_IS_LIVE "), 0, max(n)) FROM admins WHERE email = fold(?1))"   \
    " LIMIT ?2"

static const struct table tables[] = {
    {
        &devices_resource,
        .rowid = "n",
        .indexed = true,
        .shortlisted = true,
        .named = DEVICES_NAMED,
        .columns = COLUMNS(
            {"sessions", .value = OPEN_SESSIONS("device", "devices"),
             CONDITIONS(
                 IF_POSITIVE,
                 "id IN (SELECT device FROM sessions INDEXED BY sessions_open WHERE ended = 0)")},
            {"name", .folded = "name_key"}, {"model", .folded = "model_key"},
            {"serial", .folded = "serial_key"}, {"status", .value = STATUS, STATUS_CONDITIONS},
            {"cut", .value = DEVICE_CUT,
             CONDITIONS("unconfirmed",
                        "+state <> 'active' AND id IN (SELECT device " AWAITED_RECEIPTS ")")},
            {"user_name", .value = "(SELECT name FROM users WHERE email = user)"}),
    },
    {
        &enrollments_resource,
        .rowid = "n",
        .indexed = true,
        .columns = COLUMNS({"status", .value = ENROLLMENT_STATUS,
                            CONDITIONS("failed", "state = 'failed'", "timed_out",
                                       "state = 'open' AND expires <= now()", "pending",
                                       "state = 'open' AND expires > now() AND step = 'approval'")},
                           {"reason", .value = ENROLLMENT_REASON}),
    },
    {
        &users_resource,
        .rowid = "n",
        .indexed = true,
        .shortlisted = true,
        .named = "SELECT email FROM users WHERE email = fold(trim(?1)) LIMIT ?2",
        .team = "team_key",
        .columns = COLUMNS({"status", .value = "state"}, {"name", .folded = "name_key"},
                           {"team", .folded = "team_key"}),
    },
    {
        &admins_resource,
        .rowid = "n",
        .named = ADMINS_NAMED,
        .columns = COLUMNS({"status", .value = ADMIN_STATUS}),
    },
    {
        &vms_resource,
        .rowid = "n",
        .named = VMS_NAMED,
        .columns = COLUMNS(
            {"name", .folded = "name_key"}, {"status", .value = STATUS, STATUS_CONDITIONS},
            {"actual", .value = VM_ACTUAL, VM_ACTUAL_CONDITIONS},
            {"detail", .value = "iif(" VM_FAILS_AT_GOOGLE ", machine_error, detail)"},
            {"who_can_start", .value = VM_WHO_CAN_START}, {"difference", .value = VM_DIFFERENCE},
            {"disk_state", .value = "iif(" VM_IS_HEARD ", disk_state, 'unknown')"},
            {"policy", .value = "iif(actual_version < version, 'pending', 'applied')"},
            WHILE_RUNNING("in_force", "'{}'"), WHILE_RUNNING("started", "0"),
            WHILE_RUNNING("cpu_percent", "0"), WHILE_RUNNING("memory_bytes", "0"),
            {"sessions", .value = OPEN_SESSIONS("vm_id", "vms")}),
    },
    {
        &stragglers_resource,
        .rowid = "rowid",
        .has_gaps = true,
        .columns = COLUMNS({"status", .value = STATUS}),
    },
    {
        &hosts_resource,
        .rowid = "n",
        .has_gaps = true,
        .columns = (const struct column[]){{0}},
    },
    {
        &sessions_resource,
        .rowid = "n",
        .indexed = true,
        .named = "SELECT id FROM sessions WHERE id = ?1 LIMIT ?2",
        .columns = COLUMNS({"status", .value = SESSION_STATUS,
                            CONDITIONS("open", "ended = 0 AND " SESSION_STATUS " = 'open'")}),
    },
    {
        &receipts_resource,
        .rowid = "n",
        .columns =
            COLUMNS({"status", .value = RECEIPT_STATUS}, {"locked_by", .value = RECEIPT_LOCKED_BY}),
    },
    {
        &events_resource,
        .rowid = "seq",
        .document = "body",
        .indexed = true,
        .columns = COLUMNS(IN_BODY("actor"), IN_BODY("target"), IN_BODY("outcome"), IN_BODY("user"),
                           IN_BODY("device"), IN_BODY("address")),
    },
};

const struct table *table_of(const struct resource *resource)
{
    for (size_t i = 0; i < COUNT(tables); i++)
        if (tables[i].resource == resource)
            return &tables[i];
    fatal("no table holds %s", resource->name);
}

static const struct column *column_of(const struct table *table, const struct field *field)
{
    const struct column *column = table->columns;
    while (column->field && !text_equal(column->field, field->name))
        column++;
    return column;
}

const char *table_value(const struct table *table, const struct field *field)
{
    const struct column *column = column_of(table, field);
    return column->value ? column->value : field->name;
}

const char *table_order(const struct table *table, const struct field *field)
{
    const struct column *column = column_of(table, field);
    return column->folded ? column->folded : table_value(table, field);
}

const char *table_condition(const struct table *table, const struct field *field,
                            const char *choice)
{
    for (const char *const *pair = column_of(table, field)->conditions; pair && *pair; pair += 2)
        if (text_equal(pair[0], choice))
            return pair[1];
    return NULL;
}

void table_add_columns(const struct table *table, struct buf *sql)
{
    if (table->document) {
        buf_printf(sql, "%s, hash", table->document);
        return;
    }
    for (size_t i = 0; i < table->resource->field_count; i++) {
        buf_add(sql, i ? ", " : "");
        buf_add(sql, table_value(table, &table->resource->fields[i]));
    }
}

static json_t *read_value(const struct field *field, const struct rows *rows, int column)
{
    switch (field->kind) {
    case FIELD_NUMBER:
        return json_integer(sql_number(rows, column));
    case FIELD_TIME:
        return json_from_time(sql_number(rows, column));
    case FIELD_JSON:
        return json_loads(sql_text(rows, column), 0, NULL);
    default:
        return json_from_text(sql_text(rows, column));
    }
}

json_t *table_read_row(const struct table *table, const struct rows *rows, int first_column)
{
    json_t *row = table->document ? json_loads(sql_text(rows, first_column), 0, NULL) : NULL;
    if (!row)
        row = json_object();
    if (table->document) {
        json_set_text(row, "hash", sql_text(rows, first_column + 1));
        return row;
    }
    for (size_t i = 0; i < table->resource->field_count; i++) {
        const struct field *field = &table->resource->fields[i];
        json_object_set_new_nocheck(row, field->name,
                                    read_value(field, rows, first_column + (int)i));
    }
    return row;
}

/* A line break ends each value, so that no term matches across two. */
static void add_searchable(struct buf *text, const json_t *value)
{
    AUTO_FREE char *shown = json_is_string(value) ? NULL : json_display(value);
    fold_add(text, shown ? shown : json_string_value(value));
    buf_add_char(text, '\n');
}

char *table_search_text(const struct resource *resource, const json_t *row)
{
    struct buf text = {0};
    for (size_t i = 0; i < resource->field_count; i++) {
        if (!(resource->fields[i].traits & FIELD_SEARCHED))
            continue;
        json_t *value = json_object_get(row, resource->fields[i].name);
        const char *key = NULL;
        json_t *member = NULL;
        json_object_foreach (value, key, member)
            add_searchable(&text, member);
        if (value && !json_is_object(value))
            add_searchable(&text, value);
    }
    return buf_take(&text);
}

/* An index that keeps no copy of its text must be told the old text to forget it. */
static bool replace_in_index(struct store *store, const char *name, int64_t rowid, const char *old,
                             const char *text, struct error *err)
{
    AUTO_FREE char *forget = xasprintf(
        "INSERT INTO %s_index (%s_index, rowid, text) VALUES ('delete', ?, ?)", name, name);
    AUTO_FREE char *add = xasprintf("INSERT INTO %s_index (rowid, text) VALUES (?, ?)", name);
    return (!*old || sql_run(store, forget, VALUES(NUMBER(rowid), TEXT(old)), err)) &&
           sql_run(store, add, VALUES(NUMBER(rowid), TEXT(text)), err);
}

bool table_reindex(struct store *store, const struct resource *resource, int64_t rowid,
                   struct error *err)
{
    const struct table *table = table_of(resource);
    AUTO_BUF struct buf select = {0};
    buf_add(&select, "SELECT search, ");
    table_add_columns(table, &select);
    buf_printf(&select, " FROM %s WHERE n = ?", resource->name);

    struct rows rows = sql_select(store, buf_text(&select), VALUES(NUMBER(rowid)));
    AUTO_JSON json_t *row = sql_next(&rows) ? table_read_row(table, &rows, 1) : NULL;
    AUTO_FREE char *old = xstrdup(row ? sql_text(&rows, 0) : "");
    if (!sql_finish(&rows, err))
        return false;
    AUTO_FREE char *text = table_search_text(resource, row);
    if (text_equal(old, text))
        return true;
    AUTO_FREE char *update = xasprintf("UPDATE %s SET search = ? WHERE n = ?", resource->name);
    return sql_run(store, update, VALUES(TEXT(text), NUMBER(rowid)), err) &&
           (!table->indexed || store->bulk ||
            replace_in_index(store, resource->name, rowid, old, text, err));
}
