#include "client/import/history/seen_runs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <uthash.h>
#include <zlib.h>

#include "client/import/history/run_sink.h"
#include "client/import/history/scratch.h"
#include "lib/import/past_run.h"

bool seen_runs_open(SeenRuns *seen, size_t count, Error *error)
{
    *seen = (SeenRuns){.slot_count = count + count / 2 + 1};
    FILE *file = scratch_open(error);
    if (file == NULL) {
        return false;
    }
    size_t size = seen->slot_count * sizeof(*seen->slots);
    /* On a full disk, a write to a hole in the mapping would be a signal. */
    errno = posix_fallocate(fileno(file), 0, (off_t)size);
    void *slots = errno == 0 ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0)
                             : MAP_FAILED;
    bool is_open = slots != MAP_FAILED || scratch_fail(error);
    fclose(file);
    seen->slots = is_open ? slots : NULL;
    return is_open;
}

/* Two unrelated hashes of 32 bits. Never 0. */
static uint64_t hash_of(const Fairshare__V1__PastRun *run)
{
    const char *id = past_run_any_id(run);
    unsigned length = (unsigned)strlen(id);
    unsigned low = 0;
    HASH_VALUE(id, length, low);
    uint64_t high = crc32((uint32_t)run->start_time, (const Bytef *)id, length);
    uint64_t hash = high << 32 | (uint32_t)(low + run->end_time);
    return hash != 0 ? hash : 1;
}

/* Returns whether it is new. */
static bool add_run(SeenRuns *seen, const Fairshare__V1__PastRun *run)
{
    uint64_t hash = hash_of(run);
    size_t slot = hash % seen->slot_count;
    while (seen->slots[slot] != 0 && seen->slots[slot] != hash) {
        slot = (slot + 1) % seen->slot_count;
    }
    bool is_new = seen->slots[slot] == 0;
    seen->slots[slot] = hash;
    return is_new;
}

void seen_runs_skip_repeats(SeenRuns *seen, Fairshare__V1__ImportHistoryRequest *batch,
                            HistoryTotals *totals)
{
    size_t kept = 0;
    for (size_t i = 0; i < batch->n_runs; i++) {
        if (add_run(seen, batch->runs[i])) {
            batch->runs[kept++] = batch->runs[i];
        } else {
            history_totals_skip(totals, PAST_RUN_IS_KNOWN, 1, batch->runs[i]->line);
        }
    }
    batch->n_runs = kept;
}

void seen_runs_close(SeenRuns *seen)
{
    if (seen->slots != NULL) {
        munmap(seen->slots, seen->slot_count * sizeof(*seen->slots));
    }
}
