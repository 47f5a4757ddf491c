#include <stdio.h>

#include "tests/benchmark/benchmark.h"

bool fail_call(const Fairshare *client, Error *error)
{
    return FAIL(error, ERROR_INTERNAL, "%s", fairshare_error_message(client));
}

bool add_partition(Fairshare *client, int64_t cores, Error *error)
{
    Fairshare__V1__ResourcesEdit capacity = FAIRSHARE__V1__RESOURCES_EDIT__INIT;
    capacity.optional_cores_case = FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_CORES_CORES;
    capacity.cores = cores;
    Fairshare__V1__PartitionEdit edit = FAIRSHARE__V1__PARTITION_EDIT__INIT;
    edit.capacity = &capacity;
    Fairshare__V1__AddPartitionRequest request = FAIRSHARE__V1__ADD_PARTITION_REQUEST__INIT;
    request.name = "batch";
    request.edit = &edit;
    return fairshare_call(client, &request.base, NULL) == FAIRSHARE_OK || fail_call(client, error);
}

static int compare_seconds(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void print_times(const char *name, double *seconds, size_t count)
{
    qsort(seconds, count, sizeof(double), compare_seconds);
    printf("  %-30s%10.2f ms median, %.2f ms 99th percentile\n", name, 1000 * seconds[count / 2],
           1000 * seconds[count * 99 / 100]);
}
