#include "daemon/store/journal_mark.h"

JournalMark journal_mark_load(Database *database)
{
    JournalMark mark = {0};
    Query query = query_begin(
        database, "SELECT group_id, position, checksum, has_other_past FROM journal_mark");
    while (query_next_row(&query)) {
        mark.group_id = query_integer(&query);
        mark.position = query_integer(&query);
        mark.checksum = query_integer(&query);
        mark.has_other_past = query_integer(&query);
    }
    return mark;
}

void journal_mark_save(Database *database, const JournalMark *mark)
{
    Query query =
        query_begin(database, "INSERT OR REPLACE INTO journal_mark (id, group_id, position, "
                              "checksum, has_other_past) VALUES (1, ?, ?, ?, ?)");
    query_bind(&query, mark->group_id);
    query_bind(&query, mark->position);
    query_bind(&query, mark->checksum);
    query_bind(&query, mark->has_other_past);
    query_run(&query);
}
