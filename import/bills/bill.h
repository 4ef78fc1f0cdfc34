/* Reading a billing file of any known format, recognised by its content, into an upload. */
#pragma once

#include "api/model/upload.h"
#include "base/strlist.h"
#include "base/tabular/notation.h"
#include "base/tabular/records.h"

/* What a file may not say for itself. */
struct bill_hints {
    int month;            /* or MONTH_OF_PART */
    const char *currency; /* or NULL */
    struct notation notation;
};

struct bill;

/* The code that a sign such as € stands for, or NULL. A bare $ is US dollars. */
const char *bill_currency_of_sign(const char *sign);

/* The upload and the warnings, which it adds to, must outlive the result. */
struct bill *bill_open(const char *path, const struct bill_hints *hints, struct upload *upload,
                       struct strlist *warnings, struct error *err);
void bill_close(struct bill *bill);

/* Reads one row into the upload, which must not be full. At the end it checks the file's total. */
enum next_record bill_next(struct bill *bill, struct error *err);

const struct input *bill_input(const struct bill *bill);

/* What its rows span, if they are taken as parts of one whole with the import's other files; else
 * zeroes. */
struct period bill_shared_period(const struct bill *bill);
