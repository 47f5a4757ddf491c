#include "daemon/store/audit_rows.h"

#include <fairshare/v1/database.pb-c.h>
#include <fairshare/v1/import.pb-c.h>
#include <inttypes.h>

#include "proto/codec/json.h"

enum {
    PAGE_TEXT_MAX = 1 << 20
};

/* Imported runs and archived jobs are only counted, since they would fill the table. */
static json_t *describe(const ProtobufCMessage *request)
{
    if (request->descriptor == &fairshare__v1__archive_jobs_request__descriptor) {
        const Fairshare__V1__ArchiveJobsRequest *archive = (const void *)request;
        return json_pack("{sosI}", "before", json_sprintf("%" PRId64, archive->before), "jobs",
                         (json_int_t)archive->n_jobs);
    }
    if (request->descriptor != &fairshare__v1__import_history_request__descriptor) {
        return message_to_brief_json(request);
    }
    Fairshare__V1__ImportHistoryRequest rest =
        *(const Fairshare__V1__ImportHistoryRequest *)request;
    json_int_t run_count = (json_int_t)rest.n_runs;
    rest.n_runs = 0;
    json_t *json = message_to_brief_json(&rest.base);
    json_object_set_new(json, "runs", json_integer(run_count));
    return json;
}

void audit_save(Database *database, const AuditedChange *change)
{
    json_t *json = describe(change->request);
    char *text = json_dumps(json, JSON_COMPACT);
    Query query = query_begin(database, "INSERT INTO audit (sequence, time, author, proof, "
                                        "address, method, request) VALUES (?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, change->sequence);
    query_bind(&query, change->time);
    query_bind_text(&query, change->peer->caller.name);
    query_bind_text(&query, auth_method_name(change->peer->caller.auth));
    query_bind_text(&query, change->peer->address);
    query_bind_text(&query, change->method);
    query_bind_text(&query, text);
    query_run(&query);
    free(text);
    json_decref(json);
}

static Fairshare__V1__AuditRecord *read_record(Query *query, Arena *arena)
{
    Fairshare__V1__AuditRecord *record = ARENA_MESSAGE(arena, audit_record);
    record->sequence = query_integer(query);
    record->time = query_integer(query);
    record->author = arena_copy_text(arena, query_text(query));
    record->proof = (Fairshare__V1__Proof)auth_method_named(query_text(query));
    record->address = arena_copy_text(arena, query_text(query));
    record->method = arena_copy_text(arena, query_text(query));
    record->request = arena_copy_text(arena, query_text(query));
    return record;
}

static Query select_records(Database *database, const AuditFilter *filter)
{
    const Fairshare__V1__ListAuditRequest *request = filter->request;
    Query query = query_begin(
        database, "SELECT sequence, time, author, proof, address, method, request FROM audit WHERE "
                  "sequence < ?1 AND time >= ?2 AND time < ?3 AND ?4 IN ('', author) AND (?5 = '' "
                  "OR method = ?5 COLLATE NOCASE) AND (?6 = '' OR EXISTS (SELECT 1 FROM "
                  "json_tree(request) WHERE atom = ?6 COLLATE NOCASE)) ORDER BY sequence DESC");
    query_bind(&query, filter->before_sequence != 0 ? filter->before_sequence : INT64_MAX);
    query_bind(&query, request->since);
    query_bind(&query, request->until != 0 ? request->until : INT64_MAX);
    query_bind_text(&query, request->author);
    query_bind_text(&query, request->method);
    query_bind_text(&query, request->about);
    return query;
}

Fairshare__V1__ListAuditResponse *audit_read(Database *database, const AuditFilter *filter,
                                             Arena *arena)
{
    Fairshare__V1__ListAuditResponse *page = ARENA_MESSAGE(arena, list_audit_response);
    page->records = arena_new(arena, filter->page_size, sizeof(*page->records));
    size_t text_size = 0;
    Query query = select_records(database, filter);
    while (query_next_row(&query)) {
        if (page->n_records == filter->page_size || text_size >= PAGE_TEXT_MAX) {
            int64_t last = page->records[page->n_records - 1]->sequence;
            page->next_page_token = arena_copy_text(arena, units_format("%" PRId64, last).text);
            query_end(&query);
            break;
        }
        Fairshare__V1__AuditRecord *record = read_record(&query, arena);
        text_size += strlen(record->request);
        page->records[page->n_records++] = record;
    }
    return page;
}
