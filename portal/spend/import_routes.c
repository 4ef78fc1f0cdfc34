/* Importing bills, and undoing that. */
#include "portal/spend/import_store.h"

#include "base/text.h"
#include "portal/jobs/job.h"
#include "portal/spend/importer.h"
#include "portal/spend/routes.h"

bool imports_list(struct call *call, struct error *err)
{
    json_t *rows = store_list_imports(call->store, NULL, err);
    return rows && (call->reply = json_pack("{so}", "rows", rows));
}

bool imports_show(struct call *call, struct error *err)
{
    struct import import;
    AUTO_JSON json_t *rows = store_find_import(call->store, call->path_key, &import, err)
                                 ? store_list_imports(call->store, import.id, err)
                                 : NULL;
    return (call->reply = json_incref(json_array_get(rows, 0))) != NULL;
}

bool imports_open(struct call *call, struct error *err)
{
    const json_t *files = call_texts(call, "files", REQUIRED, PAGE_MAX_ROWS, err);
    AUTO_FREE char *id = files ? importer_open(call->store, &call->actor, files,
                                               json_flag(call->body, "dry_run"), err)
                               : NULL;
    return id && (call->reply = json_pack("{ss}", "id", id));
}

bool imports_stage(struct call *call, struct error *err)
{
    call->reply = json_object();
    return importer_stage(call->store, call->path_key, call->body, err);
}

bool imports_close(struct call *call, struct error *err)
{
    call->reply = json_object();
    return importer_close(call->store, call->path_key, call->body, err);
}

static bool take_step(struct call *call,
                      json_t *(*step)(struct store *, const struct change *, struct error *),
                      struct error *err)
{
    const struct change change = {&call->actor, call->path_key,
                                  .reason =
                                      call_text(call, "reason", OPTIONAL, REASON_MAX_BYTES, err)};
    call->reply = change.reason ? step(call->store, &change, err) : NULL;
    call->keep_changes = err->code == ERROR_CONFLICT;
    if (!json_flag(call->reply, "done"))
        return call->reply != NULL;
    call->follow_up = &spend_review_chore;
    return true;
}

bool imports_settle(struct call *call, struct error *err)
{
    return take_step(call, importer_settle, err);
}

bool imports_undo(struct call *call, struct error *err)
{
    return take_step(call, importer_undo, err);
}
