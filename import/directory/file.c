#include "import/directory/file.h"

#include "api/model/email.h"
#include "base/fold.h"
#include "base/tabular/records.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_LINES_NAMED = 10,
};

enum column {
    EMAIL,
    SIGN_IN_NAME, /* stands in for an email that is empty */
    FULL_NAME,
    FIRST_NAME,
    LAST_NAME,
    TEAM,
    PROJECT,
    STATUS,
    ENABLED,
    BLOCKED,
};

#define SIGN_IN_NAMES                                                                              \
    "userPrincipalName|User name [userPrincipalName] Required|"                                    \
    "User principal name [userPrincipalName] Required|UPN"

static const struct heading headings[] = {
    [EMAIL] = {"email|email address|Email Address [Required]|mail|primary email|work email|"
               "user email|mail address|E-Mail-Adresse|" SIGN_IN_NAMES "|user name|user",
               .required = true},
    [SIGN_IN_NAME] = {.names = SIGN_IN_NAMES},
    [FULL_NAME] = {.names =
                       "display name|full name|Name [displayName] Required|employee name|name"},
    [FIRST_NAME] = {.names = "first name|given name|First Name [Required]|First name [givenName]|"
                             "forename|Vorname"},
    [LAST_NAME] = {.names = "last name|surname|family name|Last Name [Required]|"
                            "Last name [surname]|Nachname"},
    [TEAM] = {.names = "team|team name|department|Department [department]|dept|Abteilung"},
    [PROJECT] = {.names = "project|project id|GCP project|Google Cloud project|cloud project"},
    [STATUS] = {.names = "Status [READ ONLY]|account status|status"},
    [ENABLED] = {.names = "accountEnabled|enabled|active"},
    [BLOCKED] = {.names = "Block sign in (Yes/No) [accountEnabled] Required|block credential|"
                          "suspended|disabled"},
};

static const struct layout layout = {headings, COUNT(headings)};

#define YES " true wahr yes y 1 "
#define NO " false falsch no n 0 "

static const struct {
    enum column column;
    const char *disabled;
    const char *in_use; /* NULL for any other value, since "status" may mean anything */
} states[] = {
    {STATUS, " suspended archived disabled deactivated inactive offboarded ", NULL},
    {ENABLED, NO, YES},
    {BLOCKED, YES, NO},
};

const char *const directory_fields[] = {"name", "team", "project", NULL};

static bool read_state(const struct records *records, bool *disabled, struct error *err)
{
    for (size_t i = 0; i < COUNT(states); i++) {
        const char *cell = records_cell(records, states[i].column);
        AUTO_FREE char *folded = fold(cell);
        AUTO_FREE char *word = xasprintf(" %s ", folded);
        if (strstr(states[i].disabled, word))
            *disabled = true;
        else if (*cell && states[i].in_use && !strstr(states[i].in_use, word))
            return fail(err, ERROR_FAILED, "%s is \"%.50s\", and must be true or false",
                        records_heading(records, states[i].column), cell);
    }
    return true;
}

/* Without the apostrophe that keeps a spreadsheet from taking a cell for a formula. */
static const char *text_in(const struct records *records, enum column column)
{
    const char *cell = records_cell(records, column);
    return cell + (cell[0] == '\'' && cell[1] && strchr("=+-@", cell[1]));
}

/* NULL if the file has no column for it. */
static char *name_in(const struct records *records)
{
    const char *heading = records_heading(records, FULL_NAME);
    const bool has_first = records_heading(records, FIRST_NAME) != NULL;
    const bool has_last = records_heading(records, LAST_NAME) != NULL;
    if (!heading && !has_first && !has_last)
        return NULL;
    const char *full = text_in(records, FULL_NAME);
    const char *first = text_in(records, FIRST_NAME);
    const char *last = text_in(records, LAST_NAME);

    /* If the file has only a given name or only a family name, a plain "Name" column is the other.
     */
    AUTO_FREE char *key = records_name_key(heading ? heading : "");
    if (text_equal(key, "name") && has_first != has_last && !strstr(full, has_first ? first : last))
        *(has_first ? &last : &first) = full;
    else if (*full)
        return xstrdup(full);
    return xasprintf("%s%s%s", first, *first && *last ? " " : "", last);
}

/* An empty cell clears its field, but a row that was cut short clears nothing. */
static bool set_field(json_t *person, const struct records *records, const char *field,
                      const char *text, struct error *err)
{
    if (text && strlen(text) > DIRECTORY_FIELD_MAX_BYTES)
        return fail(err, ERROR_FAILED, "the %s is longer than %d bytes", field,
                    DIRECTORY_FIELD_MAX_BYTES);
    if (text && (*text || !records_row_is_short(records)))
        json_set_text(person, field, text);
    return true;
}

static bool check_repeat(const json_t *earlier, const json_t *person, const char *email,
                         struct error *err)
{
    for (const char *const *field = directory_fields; *field; field++)
        if (!text_equal(json_text(earlier, *field), json_text(person, *field)))
            return fail(err, ERROR_FAILED, "%s is also on line %" PRId64 ", with another %s", email,
                        json_number(earlier, "line"), *field);
    return true;
}

static bool take_row(struct directory *directory, const struct records *records, struct error *err)
{
    bool disabled = false;
    if (!read_state(records, &disabled, err))
        return false;
    if (disabled) {
        directory->disabled++;
        return true;
    }
    const char *typed = text_in(records, *records_cell(records, EMAIL) ? EMAIL : SIGN_IN_NAME);
    if (!*typed)
        return fail(err, ERROR_FAILED, "the email is missing");
    AUTO_FREE char *email = email_normalise(typed, err);
    AUTO_FREE char *name = name_in(records);
    AUTO_JSON json_t *person = json_pack("{sI}", "line", (json_int_t)records_line(records));
    if (!email || !set_field(person, records, "name", name, err) ||
        !set_field(person, records, "team",
                   records_heading(records, TEAM) ? text_in(records, TEAM) : NULL, err) ||
        !set_field(person, records, "project",
                   records_heading(records, PROJECT) ? text_in(records, PROJECT) : NULL, err))
        return false;
    const json_t *earlier = json_object_get(directory->people, email);
    return earlier ? check_repeat(earlier, person, email, err)
                   : json_object_set(directory->people, email, person) == 0;
}

/* Reads on past a bad row, so that one run names several. */
static bool take_rows(struct directory *directory, struct records *records, struct error *err)
{
    AUTO_BUF struct buf others = {0};
    AUTO_ERROR struct error fault = {0};
    int64_t bad = 0;
    enum next_record next;
    while ((next = records_next(records, &fault)) == RECORD_READ) {
        if (json_object_size(directory->people) == DIRECTORY_MOST_PEOPLE) {
            error_set(err, ERROR_FAILED, "the file goes on after %d people", DIRECTORY_MOST_PEOPLE);
            error_set_next(err, "Nothing was changed. Import it in parts.");
            return records_blame(records, err);
        }
        if (take_row(directory, records, &fault))
            continue;
        AUTO_FREE char *cause = text_safe(fault.cause);
        if (bad++ == 0) {
            error_set(err, ERROR_FAILED, "%s", cause);
            records_blame(records, err);
        } else if (bad <= MOST_LINES_NAMED) {
            buf_printf(&others, "line %" PRId64 ": %s\n", records_line(records), cause);
        }
    }
    if (bad > MOST_LINES_NAMED)
        buf_printf(&others, "and %" PRId64 " more\n", bad - MOST_LINES_NAMED);
    if (bad)
        return advise(err, "%sNothing was changed. Mend the file, and import it again.",
                      buf_text(&others));
    if (next == RECORD_FAILED)
        error_copy(err, &fault);
    return next == RECORD_END;
}

static char *columns_read(const struct records *records)
{
    AUTO_STRLIST struct strlist names = {0};
    for (size_t column = 0; column < COUNT(headings); column++) {
        const char *heading = records_heading(records, column);
        if (heading && !strlist_has(&names, heading))
            strlist_add(&names, heading);
    }
    return strlist_join(&names, ", ");
}

bool directory_read(struct directory *directory, const char *path, struct error *err)
{
    directory->people = json_object();
    struct input *input = input_open(path, err);
    struct records *records = input ? records_open(input, &layout, 1, err) : NULL;
    const bool read = records && take_rows(directory, records, err);
    if (read)
        directory->columns = columns_read(records);
    records_close(records);
    input_close(input);
    return read;
}

void directory_free(struct directory *directory)
{
    json_decref(directory->people);
    free(directory->columns);
    *directory = (struct directory){0};
}
