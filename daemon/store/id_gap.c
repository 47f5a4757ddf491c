#include "daemon/store/id_gap.h"

static bool is_within(const IdGap *gap, const char *id)
{
    return gap->from != NULL && strcmp(gap->from, id) <= 0 &&
           (gap->until == NULL || strcmp(id, gap->until) < 0);
}

bool id_gap_includes(IdGap *gap, Database *database, const char *id)
{
    if (is_within(gap, id)) {
        return true;
    }
    id_gap_clear(gap);
    Query query = query_begin(database, "SELECT id FROM ended_jobs WHERE id >= ? "
                                        "ORDER BY id LIMIT 1");
    query_bind_text(&query, id);
    if (query_next_row(&query)) {
        gap->until = memory_copy_text(query_text(&query));
        query_end(&query);
    }
    gap->from = database->failed ? NULL : memory_copy_text(id);
    return is_within(gap, id);
}

void id_gap_clear(IdGap *gap)
{
    free(gap->from);
    free(gap->until);
    gap->from = NULL;
    gap->until = NULL;
}
