/* Submission order: all nodes rank the same, and job priority is ignored. */
#include "lib/engine/fairshare/policy.h"

const Policy fifo_policy = {.name = "fifo"};
