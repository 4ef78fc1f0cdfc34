/* An import's plan, for people. */
#pragma once

#include "import/directory/plan.h"
#include "widgets/sheet.h"

/* Names up to `most` people of each kind. Those who are missing are only counted unless they are
 * being `suspended`. */
void describe_plan(struct sheet *sheet, const struct plan *plan, bool suspended, size_t most);

/* The same, but everyone who would be suspended is named, as a dialog's target. */
void describe_plan_to_confirm(struct sheet *sheet, const struct plan *plan, size_t most);

/* "2 added, 1 changed, 0 suspended, 40 unchanged". The caller frees it. */
char *plan_in_a_line(const struct plan *plan, bool suspended);
