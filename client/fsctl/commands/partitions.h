/* The table of partitions, which `partition list` and `status` both print. */
#pragma once

#include <fairshare/v1/site.pb-c.h>

#include "client/fsctl/output/table.h"

void print_partitions(Fairshare__V1__Partition *const *partitions, size_t count);

/* Adds the cell RESOURCES, such as "fpga=1/2 gpu:a100=4/8 (4 down)", for those that `all` names. */
void table_add_named_loads(Table *table, unsigned flags, const Fairshare__V1__Resources *used,
                           const Fairshare__V1__Resources *up, const Fairshare__V1__Resources *all);
