/* libFuzzer's entry points, for the script `run`. It sets:
 *
 *     FUZZ_TARGET    the target's name
 *     FUZZ_FOLDER    an empty folder for the target's files
 *     FUZZ_SECONDS   the processor time to stop at, if any
 */
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/target.h"

/* NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter) */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t size_max, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t size_max);
/* NOLINTEND(readability-identifier-naming, readability-non-const-parameter) */

/* libFuzzer passes no context. */
static const Target *target;
static const char *folder;

/* libFuzzer's own limit is of wall time, which on a busy machine says little. It takes SIGUSR1 as
 * a request to finish. */
static void stop_after(long processor_seconds)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    timer_t timer = NULL;
    REQUIRE(timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0);
    struct itimerspec limit = {.it_value.tv_sec = processor_seconds};
    REQUIRE(timer_settime(timer, 0, &limit, NULL) == 0);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) /* NOLINT(readability-non-const-parameter) */
{
    (void)argc;
    (void)argv;
    const char *name = getenv("FUZZ_TARGET");
    const char *seconds = getenv("FUZZ_SECONDS");
    folder = getenv("FUZZ_FOLDER");
    REQUIRE_OF("set FUZZ_TARGET and FUZZ_FOLDER", name != NULL && folder != NULL);
    target = target_find(name);
    if (seconds != NULL) {
        stop_after(strtol(seconds, NULL, 10));
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    target_test(target, folder, bytes, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t size_max, unsigned seed)
{
    Random random = {seed};
    if (target->mutate == NULL || random_one_in(&random, 4)) {
        return LLVMFuzzerMutate(bytes, size, size_max);
    }
    return target->mutate(bytes, size, size_max, &random);
}
