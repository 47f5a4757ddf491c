/* The values that accounts had at whole hours of the last month. Only a change of value writes. */
#pragma once

#include "daemon/store/database.h"
#include "lib/engine/model/account.h"

enum {
    PAST_VALUES_DAYS = 31
};

/* Call before account_save, which overwrites what this keeps. */
void past_value_save(Database *database, const Account *account);

typedef struct {
    int64_t from; /* a whole hour */
    int64_t step; /* whole hours */
    size_t count;
} SampleTimes;

/* Sets what the value lacked of the maximum as each of those times began. */
void past_values_read(Database *database, int64_t node, int64_t domain, SampleTimes times,
                      int64_t *deficits);
