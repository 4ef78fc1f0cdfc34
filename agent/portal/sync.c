#include "agent/portal/sync.h"

#include "agent/portal/witness.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

#define AFTER_STALE_REPLY (SECOND / 20)
#define AFTER_UNTAKEN_REPORTS (2 * SECOND)
#define FINAL_REPORT_TIMEOUT (10 * SECOND)
#define IDLE_CHECK_INTERVAL (SECOND / 4)

enum {
    ROTATION_SPREADS = 10
};

void sync_soon(struct sync *sync)
{
    if (sync->api)
        timer_start(sync->loop, &sync->timer, sync->hold_until - clock_steady());
}

void sync_hold(struct sync *sync, int64_t span)
{
    sync->hold_until = clock_steady() + span;
    sync_soon(sync);
}

void sync_set_status(struct sync *sync, const char *actual, const char *detail)
{
    if (sync->actual && text_equal(sync->actual, actual) && text_equal(sync->detail, detail))
        return;
    log_line("the sandbox is %s%s%s", actual, *detail ? ": " : "", detail);
    sync->actual = actual;
    string_set(&sync->detail, detail);
    sync->has_changes = true;
    sync_soon(sync);
}

void sync_set_in_force(struct sync *sync, json_t *in_force)
{
    if (in_force != sync->in_force && !json_equal(in_force, sync->in_force)) {
        sync->has_changes = true;
        sync_soon(sync);
    }
    json_decref(sync->in_force);
    sync->in_force = in_force;
}

bool sync_is_delivering(const struct sync *sync)
{
    return json_array_size(sync->spool->reports) > 0 && !sync->backoff.span;
}

static void log_once(struct sync *sync, const struct error *err)
{
    if (!sync->last_error || !text_equal(sync->last_error, err->cause))
        log_error(err);
    string_set(&sync->last_error, err->cause);
}

static void fail_call(struct sync *sync, const struct error *err)
{
    sync->retry_at = clock_steady() + backoff_after_failure(&sync->backoff);
    sync->idle_until =
        clock_steady() + backoff_when_idle(json_number(sync->desired.source, "spread_ms"));
    sync->has_changes = true;
    sync->witness_shown = false;
    if (err->code == ERROR_HOLDER_REVOKED) {
        sync->lease = (struct lease){0};
        witness_note_revoked(sync->spool);
        sync->revoked(sync->context, err);
        return;
    }
    if (err->code == ERROR_CERTIFICATE_EXPIRED || err->code == ERROR_CERTIFICATE_EARLY ||
        err->code == ERROR_CERTIFICATE_UNTRUSTED)
        renewal_run_soon(&sync->renewal);
    log_once(sync, err);
}

/* Replies can arrive out of order. A portal process that is new to the agent may have lost recent
 * data, so its reply counts only if the request showed the witness statement and is the latest. */
static bool is_stale(const struct sync_call *slot, const json_t *reply)
{
    const struct sync *sync = slot->sync;
    if (!sync->desired.source)
        return false;
    if (!json_flag(reply, "unchanged") &&
        !text_equal(json_text(reply, "run"), json_text(sync->desired.source, "run")))
        return !slot->shows_witness || slot->sent < sync->lease.from;
    return json_number(reply, "version") < sync->desired.version;
}

static bool take_desired_state(const struct sync_call *slot, json_t *reply, struct error *err)
{
    struct sync *sync = slot->sync;
    if (slot->may_be_brief && json_flag(reply, "unchanged") &&
        json_number(reply, "version") == sync->desired.version)
        return true;
    sync->read_at = clock_steady();
    const int64_t signer = json_number(sync->desired.source, "signer");
    if (!desired_state_read(&sync->desired, reply, err))
        return false;
    witness_take_reply(sync->spool, reply);

    /* Showing the statement also fetches a new one, which is needed when the signer changes. */
    sync->witness_shown =
        slot->shows_witness || (sync->witness_shown && signer == json_number(reply, "signer"));
    return true;
}

/* Acts only after a full desired state has been applied, so that sshd trusts the new SSH authority
 * before the portal is told so. The delay spreads a fleet's handshakes, or leases would lapse. */
static void follow_rotation(struct sync *sync, const json_t *reply)
{
    if (json_flag(reply, "unchanged") || sync->renewed)
        return;
    renewal_follow(
        &sync->renewal,
        trust_next_step(sync->api->notice, sync->identity.authorities, sync->identity.cert),
        ROTATION_SPREADS * backoff_when_idle(json_number(reply, "spread_ms")));
}

static void on_reply(void *context, json_t *reply, const struct error *failure)
{
    struct sync_call *slot = context;
    struct sync *sync = slot->sync;
    slot->call = NULL;
    AUTO_ERROR struct error err = {0};
    if (failure) {
        fail_call(sync, failure);
    } else if (is_stale(slot, reply)) {
        sync->retry_at = clock_steady() + AFTER_STALE_REPLY;
        sync->witness_shown = false;
    } else if (!take_desired_state(slot, reply, &err)) {
        fail_call(sync, &err);
    } else {
        if (sync->backoff.span)
            log_line("in contact with the portal again");
        sync->backoff = (struct backoff){0};
        sync->retry_at = sync->idle_until = 0;
        if (!sync->spool->unsaved)
            string_release(&sync->last_error);
        spool_acknowledge(sync->spool, json_number(reply, "acked"));
        if (json_number(reply, "acked") < slot->first_seq) /* the portal's disk is full */
            sync->report_at = clock_steady() + AFTER_UNTAKEN_REPORTS;
        sync->has_changes = sync->has_changes || sync->desired.lease != sync->lease.length;
        lease_grant(&sync->lease, slot->sent, sync->desired.lease);
        sync->received(sync->context);
        follow_rotation(sync, reply);
    }
    sync_soon(sync);
}

/* Tells the portal how many reports will be left once it has taken those in this request. */
static void add_spooled(const struct sync *sync, json_t *body)
{
    const size_t all = json_array_size(sync->spool->reports);
    const size_t sent = json_array_size(json_object_get(body, "reports"));
    if (sent > 0 || all == 0)
        json_object_set_new(body, "spooled", json_integer((json_int_t)(all - sent)));
}

static void send_call(struct sync *sync, struct sync_call *slot, bool with_reports)
{
    const struct desired_state *desired = &sync->desired;
    AUTO_JSON json_t *body = json_pack("{sssIso}", "epoch", desired->source ? desired->epoch : "",
                                       "version", (json_int_t)desired->version, "reports",
                                       with_reports ? spool_batch(sync->spool) : json_array());

    /* Until the agent has seen otherwise, something may be running. */
    json_set_text(body, "actual", sync->actual ? sync->actual : "running");
    json_set_text(body, "detail", sync->detail);
    json_object_set(body, "in_force", sync->in_force);
    add_spooled(sync, body);
    sync->describe(sync->context, body);
    sync->has_changes = false;
    if (with_reports)
        sync->sent_seq = sync->spool->last_seq;

    /* The portal holds a request that names the lease for a third of the lease. With less than half
     * of the lease left, that wait would pause the sessions, so the lease is then not named. */
    const int64_t lease = sync->lease.length;
    const bool can_wait = lease_lasts(&sync->lease, lease / 2);
    if (can_wait)
        json_object_set_new(body, "lease_ms", json_integer(lease));
    const int64_t timeout = backoff_request_timeout(lease, can_wait && !with_reports);
    const bool may_be_brief =
        sync->witness_shown && !sync->is_in_use(sync->context) &&
        clock_steady() - sync->read_at < json_number(desired->source, "spread_ms");
    if (may_be_brief)
        json_set_text(body, "knows_run", json_text(desired->source, "run"));
    if (!sync->witness_shown)
        json_object_set_new(body, "witness", witness_to_show(sync->spool));
    *slot = (struct sync_call){
        sync, .sent = lease_clock(),
        .first_seq = json_number(json_array_get(json_object_get(body, "reports"), 0), "seq"),
        .shows_witness = !sync->witness_shown, .may_be_brief = may_be_brief};
    slot->call =
        api_send(sync->api, &(struct api_request){"/v1/agent/sync", body, .timeout = timeout,
                                                  .done = on_reply, .context = slot});
}

static void disconnect(struct sync *sync)
{
    for (size_t i = 0; i < COUNT(sync->calls); i++) {
        api_cancel(sync->calls[i].call);
        sync->calls[i].call = NULL;
    }
    api_free(sync->api);
    sync->api = NULL;
}

static void take_up_new_certificate(struct sync *sync)
{
    AUTO_ERROR struct error err = {0};
    struct identity renewed = {0};
    sync->renewed = false;
    if (!credentials_load(sync->settings, &renewed, &err)) {
        log_error(&err);
        identity_free(&renewed);
        return;
    }
    disconnect(sync);
    identity_free(&sync->identity);
    sync->identity = renewed;
    sync->api = api_new(sync->loop, &sync->identity);
}

static void advance(void *context)
{
    struct sync *sync = context;
    if (sync->renewed)
        take_up_new_certificate(sync);

    /* Reports go even if this fails: a full disk must not keep a cut from being confirmed. */
    AUTO_ERROR struct error err = {0};
    if (!spool_save(sync->spool, &err))
        log_once(sync, &err);
    if (sync->retry_at > clock_steady()) {
        timer_start(sync->loop, &sync->timer, sync->retry_at - clock_steady());
        return;
    }
    if (sync->idle_until > clock_steady() && json_array_size(sync->spool->reports) == 0 &&
        !sync->is_in_use(sync->context)) {
        timer_start(sync->loop, &sync->timer, IDLE_CHECK_INTERVAL);
        return;
    }

    struct sync_call *free_slot = NULL;
    bool waiting = false;
    bool reporting = false;
    for (struct sync_call *slot = sync->calls; slot < sync->calls + COUNT(sync->calls); slot++) {
        free_slot = slot->call ? free_slot : slot;
        waiting = waiting || slot->call;
        reporting = reporting || (slot->call && slot->first_seq);
    }

    /* A batch starts from the oldest report, so nothing is skipped if batches arrive out of
     * order. */
    const bool urgent = sync->spool->urgent_seq > sync->sent_seq;
    const bool is_due = !reporting && sync->report_at <= clock_steady();
    const bool with_reports = (urgent || is_due) && json_array_size(sync->spool->reports) > 0;
    if (free_slot && (!waiting || with_reports || (sync->has_changes && !reporting)))
        send_call(sync, free_slot, with_reports);
}

static void on_renewed(void *context)
{
    struct sync *sync = context;
    sync->renewed = true;
    sync->retry_at = sync->idle_until = 0;
    sync_soon(sync);
}

bool sync_start(struct sync *sync, struct error *err)
{
    sync->timer = (struct timer){.fire = advance, .context = sync};
    sync->renewal = (struct renewal){sync->loop, sync->settings, on_renewed, .context = sync};
    if (!credentials_load(sync->settings, &sync->identity, err) ||
        !renewal_start(&sync->renewal, err))
        return false;
    AUTO_CERT X509 *cert = cert_from_pem(sync->identity.cert);
    sync->vm = cert_subject_part(cert, NID_commonName);
    sync->api = api_new(sync->loop, &sync->identity);
    sync_soon(sync);
    return true;
}

void sync_send_final_report(struct sync *sync)
{
    AUTO_JSON json_t *body = json_pack("{so}", "reports", spool_batch(sync->spool));
    add_spooled(sync, body);
    AUTO_ERROR struct error err = {0};
    AUTO_JSON json_t *reply = api_call_once(
        &sync->identity,
        (struct api_request){"/v1/agent/final-report", body, .timeout = FINAL_REPORT_TIMEOUT},
        &err);
    if (reply)
        log_line("told the portal that everything here has ended");
    else
        log_line("warning: cannot tell the portal that everything here has ended: %s", err.cause);
}

void sync_stop(struct sync *sync)
{
    timer_stop(&sync->timer);
    disconnect(sync);
    renewal_stop(&sync->renewal);
    identity_free(&sync->identity);
    desired_state_free(&sync->desired);
    string_release(&sync->vm);
    string_release(&sync->detail);
    json_release(&sync->in_force);
    string_release(&sync->last_error);
}
