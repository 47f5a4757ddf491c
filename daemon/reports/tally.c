#include "daemon/reports/tally.h"

#include "daemon/store/resource_sums.h"
#include "daemon/store/runs.h"

TallyItem *tally_add(Tally *tally, TallyKey key, int64_t usage, int64_t refunded)
{
    unsigned hash = (unsigned)((key.month * 1009 + key.partition) * 1000003 + key.membership);
    TallyItem *item = NULL;
    HASH_FIND_BYHASHVALUE(hh, tally->items, &key, sizeof(key), hash, item);
    if (item == NULL) {
        item = arena_new(tally->arena, 1, sizeof(*item));
        item->key = key;
        HASH_ADD_BYHASHVALUE(hh, tally->items, key, sizeof(key), hash, item);
    }
    item->usage = amount_add(item->usage, usage);
    item->refunded = amount_add(item->refunded, refunded);
    return item;
}

void tally_free(Tally *tally)
{
    for (TallyItem *item = tally->items; item != NULL; item = item->hh.next) {
        resource_list_free(&item->resource_seconds);
    }
    HASH_CLEAR(hh, tally->items);
    ARRAY_FREE(tally->names);
}

MembershipNames tally_names(Tally *tally, Database *database, int64_t membership)
{
    while (tally->names.count <= (size_t)membership) {
        ARRAY_PUSH(tally->names, ((MembershipNames){"", ""}));
    }
    MembershipNames *names = &tally->names.items[membership];
    if (!text_is_given(names->user)) {
        Query query =
            query_begin(database, "SELECT project, user FROM memberships WHERE id = ?", membership);
        while (query_next_row(&query)) {
            names->project = arena_copy_text(tally->arena, query_text(&query));
            names->user = arena_copy_text(tally->arena, query_text(&query));
        }
    }
    return *names;
}

#define SELECT_OPEN_RUNS                                                                           \
    "SELECT membership, partition, serial, run, start_time, width, "                               \
    "width_millionths, " HELD_COLUMNS " "                                                          \
    "FROM live_jobs WHERE start_time IS NOT NULL AND (?2 = 0 OR membership IN subtree) "           \
    "AND partition IN (SELECT id FROM partitions WHERE domain = ?1)"

/* A project cannot be moved while it has running jobs, so the present tree gives their parent
 * projects. */
void open_runs_visit(Database *database, int64_t domain, int64_t project, OpenRunVisitor *visit,
                     void *context)
{
    Query query = query_begin(database, WITH_SUBTREE("?2") SELECT_OPEN_RUNS, domain, project);
    while (query_next_row(&query)) {
        TallyKey key = {.membership = query_integer(&query)};
        key.partition = query_integer(&query);
        int64_t serial = query_integer(&query);
        Run *run = query_open_run(&query, serial, query_integer(&query));
        run->resources = query_held(&query);
        visit(context, run, key);
        run_free(run);
    }
}
