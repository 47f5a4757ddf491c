#include "client/import/history_totals.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <zlib.h>

#include "client/import/past_runs.h"
#include "lib/common/file.h"
#include "lib/engine/model/run.h"

typedef Fairshare__V1__ImportHistoryResponse Response;

Fairshare__V1__SkippedRuns *history_totals_find(const HistoryTotals *totals, const char *reason)
{
    for (size_t i = 0; i < totals->skipped.count; i++) {
        if (strcmp(totals->skipped.items[i]->reason, reason) == 0) {
            return totals->skipped.items[i];
        }
    }
    return NULL;
}

void history_totals_skip(HistoryTotals *totals, const char *reason, int64_t count, int64_t line)
{
    Fairshare__V1__SkippedRuns *skipped = history_totals_find(totals, reason);
    if (skipped == NULL) {
        skipped = ARENA_MESSAGE(&totals->arena, skipped_runs);
        skipped->reason = arena_copy_text(&totals->arena, reason);
        skipped->first_line = line;
        ARRAY_PUSH(totals->skipped, skipped);
    }
    skipped->count += count;
    skipped->first_line = amount_min(skipped->first_line, line);
}

/* Ignores repeated names, because in a dry run several batches may report the same name as new. */
static void add_names(Registry *registry, EntityKind kind, char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        registry_ensure(registry, &registry->names, kind, names[i], sizeof(Entity));
    }
}

void history_totals_add(HistoryTotals *totals, const Response *reply)
{
    totals->runs += reply->runs;
    totals->usage = amount_add(totals->usage, reply->usage);
    totals->corrected_runs += reply->corrected_runs;
    totals->import_id = reply->import_id != 0 ? reply->import_id : totals->import_id;
    totals->values_rebuilt |= reply->values_rebuilt;
    for (size_t i = 0; i < reply->n_skipped; i++) {
        const Fairshare__V1__SkippedRuns *skipped = reply->skipped[i];
        history_totals_skip(totals, skipped->reason, skipped->count, skipped->first_line);
    }
    add_names(&totals->projects, ENTITY_PROJECT, reply->new_projects, reply->n_new_projects);
    add_names(&totals->members, ENTITY_MEMBERSHIP, reply->new_members, reply->n_new_members);
    add_names(&totals->partitions, ENTITY_PARTITION, reply->new_partitions,
              reply->n_new_partitions);
    add_names(&totals->qos_without_factor, ENTITY_CLASS, reply->qos_without_factor,
              reply->n_qos_without_factor);
}

static char **list_names(Arena *arena, const Registry *registry, size_t *count)
{
    *count = registry->all.count;
    char **names = arena_new(arena, *count, sizeof(*names));
    for (size_t i = 0; i < *count; i++) {
        names[i] = registry->all.items[i]->name;
    }
    return names;
}

static int compare_first_lines(const void *left, const void *right)
{
    const Fairshare__V1__SkippedRuns *const *a = left;
    const Fairshare__V1__SkippedRuns *const *b = right;
    return amount_compare((*a)->first_line, (*b)->first_line);
}

Response history_totals_reply(HistoryTotals *totals)
{
    Arena *arena = &totals->arena;
    ARRAY_SORT(totals->skipped, compare_first_lines);
    Response reply = FAIRSHARE__V1__IMPORT_HISTORY_RESPONSE__INIT;
    reply.runs = totals->runs;
    reply.usage = totals->usage;
    reply.corrected_runs = totals->corrected_runs;
    reply.import_id = totals->import_id;
    reply.values_rebuilt = totals->values_rebuilt;
    reply.skipped = totals->skipped.items;
    reply.n_skipped = totals->skipped.count;
    reply.new_projects = list_names(arena, &totals->projects, &reply.n_new_projects);
    reply.new_members = list_names(arena, &totals->members, &reply.n_new_members);
    reply.new_partitions = list_names(arena, &totals->partitions, &reply.n_new_partitions);
    reply.qos_without_factor =
        list_names(arena, &totals->qos_without_factor, &reply.n_qos_without_factor);
    return reply;
}

void history_totals_free(HistoryTotals *totals)
{
    ARRAY_FREE(totals->skipped);
    registry_free(&totals->projects, NULL);
    registry_free(&totals->members, NULL);
    registry_free(&totals->partitions, NULL);
    registry_free(&totals->qos_without_factor, NULL);
    arena_free(&totals->arena);
}

bool seen_runs_open(SeenRuns *seen, size_t count, Error *error)
{
    *seen = (SeenRuns){.slot_count = count + count / 2 + 1};
    FILE *file = temp_file_open(error);
    if (file == NULL) {
        return false;
    }
    size_t size = seen->slot_count * sizeof(*seen->slots);
    /* Allocate first: on a full disk, a write to a hole in the mapping would raise SIGBUS. */
    errno = posix_fallocate(fileno(file), 0, (off_t)size);
    void *slots = errno == 0 ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0)
                             : MAP_FAILED;
    bool is_open = slots != MAP_FAILED || temp_file_fail(error);
    fclose(file);
    seen->slots = is_open ? slots : NULL;
    return is_open;
}

/* Joins two unrelated hashes of 32 bits. Never returns 0. */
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

/* Returns whether the run is new. */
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
