/* The table of partitions, which `partition list` and `status` both print. */
#pragma once

#include <fairshare/v1/site.pb-c.h>

void print_partitions(Fairshare__V1__Partition *const *partitions, size_t count);
