/* Short names for writing a resource's table of fields. Each feature's tables are in the file of
 * this folder that has its name. */
#pragma once

#include "api/model/resource.h"

#define SORTS FIELD_SORTS
#define FILTERS FIELD_FILTERS
#define FINDS (FIELD_FILTERS | FIELD_SEARCHED)
#define BRIEF FIELD_BRIEF
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
