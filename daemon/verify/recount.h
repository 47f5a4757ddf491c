/* Adds up usage again from the history, and compares the result with the stored sums.
 *
 * The history is the runs, manual charges, refunds and archived usage. The stored sums are those by
 * day, by month, against allocations and by account, and the accounts in the engine's memory. */
#pragma once

#include "daemon/verify/verification.h"

/* Notes each difference, and leaves both sides of every sum in `verification->sums`. */
void check_usage(Verification *verification);
