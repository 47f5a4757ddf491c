#include "client/import/history/history_totals.h"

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
    Fairshare__V1__SkippedRuns *known = history_totals_find(totals, reason);
    if (known != NULL) {
        known->count += count;
        known->first_line = amount_min(known->first_line, line);
        return;
    }
    Fairshare__V1__SkippedRuns *skipped = ARENA_MESSAGE(&totals->arena, skipped_runs);
    skipped->reason = arena_copy_text(&totals->arena, reason);
    skipped->count = count;
    skipped->first_line = line;
    ARRAY_PUSH(totals->skipped, skipped);
}

/* In a dry run, every batch names the same things as new. */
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
