/* Submission order: every node stands equal, and job priority is ignored. */
#include "lib/engine/fairshare/policy.h"

const Policy fifo_policy = {.name = "fifo"};
