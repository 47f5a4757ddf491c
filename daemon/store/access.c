#include "daemon/store/access.h"

#include <fairshare/v1/database.pb-c.h>
#include <fairshare/v1/import.pb-c.h>
#include <fairshare/v1/nodes.pb-c.h>
#include <inttypes.h>
#include <stdio.h>

#include "daemon/api/fields.h"
#include "daemon/store/record.h"
#include "proto/codec/json.h"

void grants_load(Database *database, Roles *roles)
{
    roles_clear(roles);
    Query query =
        query_begin(database, "SELECT role, scope, name FROM role_grants ORDER BY 3, 1, 2");
    while (query_next_row(&query)) {
        Grant grant = {.role = role_named(query_text(&query))};
        snprintf(grant.scope, sizeof(grant.scope), "%s", query_text(&query));
        const char *name = query_text(&query);
        if (grant.role == ROLE_NONE || !text_is_given(name)) {
            database_fail_damaged(database, "a grant has no name or no known role");
        } else {
            roles_add(roles, name, &grant);
        }
    }
}

void grant_save(Database *database, Roles *roles, const GrantChange *change)
{
    database_run(database,
                 change->is_revoked
                     ? "DELETE FROM role_grants WHERE name = ? AND role = ? AND scope = ?"
                     : "INSERT INTO role_grants (name, role, scope) VALUES (?, ?, ?)",
                 change->name, role_name(change->grant->role), change->grant->scope);
    (change->is_revoked ? roles_remove : roles_add)(roles, change->name, change->grant);
}

void grants_drop_removed(Database *database, Roles *roles, const Changes *changes)
{
    for (size_t i = 0; i < changes->entities.count; i++) {
        const Entity *entity = changes->entities.items[i];
        if (entity->kind != ENTITY_PROJECT || !entity->removed) {
            continue;
        }
        Grant grant = {.role = ROLE_COORDINATOR};
        snprintf(grant.scope, sizeof(grant.scope), "%s", entity->name);
        Query query = query_begin(
            database, "DELETE FROM role_grants WHERE role = ? AND scope = ? RETURNING name",
            role_name(grant.role), grant.scope);
        while (query_next_row(&query)) {
            roles_remove(roles, query_text(&query), &grant);
        }
    }
}

#define SELECT_TOKENS                                                                              \
    "SELECT id, name, author, reason, entry_time, expiry_time, revocation_time FROM tokens "

#define IN_FORCE "(revocation_time IS NULL AND expiry_time > ?2)"

void token_save(Database *database, Fairshare__V1__Token *token, const char *hash)
{
    if (token->id != 0) {
        database_run(database, "UPDATE tokens SET revocation_time = ? WHERE id = ?",
                     token->revocation_time, token->id);
        return;
    }
    database_run(database,
                 "INSERT INTO tokens (hash, name, author, reason, entry_time, expiry_time) "
                 "VALUES (?, ?, ?, ?, ?, ?)",
                 hash, token->name, token->author, token->reason, token->entry_time,
                 token->expiry_time);
    token->id = sqlite3_last_insert_rowid(database->handle);
}

Fairshare__V1__Token *token_find_by_id(Database *database, int64_t id, Arena *arena)
{
    Query query = query_begin(database, SELECT_TOKENS "WHERE id = ?", id);
    return query_only_message(&query, &fairshare__v1__token__descriptor, arena);
}

Fairshare__V1__Token *token_find_by_hash(Database *database, const char *hash, Arena *arena)
{
    Query query = query_begin(database, SELECT_TOKENS "WHERE hash = ?", hash);
    return query_only_message(&query, &fairshare__v1__token__descriptor, arena);
}

const ProtobufCMessage *tokens_read(Database *database, const void *input, Arena *arena)
{
    const TokenFilter *filter = input;
    Fairshare__V1__ListTokensResponse *list = ARENA_MESSAGE(arena, list_tokens_response);
    Query query = query_begin(database,
                              SELECT_TOKENS "WHERE ?1 IN ('', name) "
                                            "AND (?2 IS NULL OR " IN_FORCE ") ORDER BY id",
                              filter->name, filter->in_force_at);
    list->tokens =
        query_messages(&query, &fairshare__v1__token__descriptor, arena, &list->n_tokens);
    return &list->base;
}

int64_t tokens_count_recent(Database *database, const char *name, int64_t now)
{
    return database_integer(database,
                            "SELECT count(*) FROM tokens "
                            "WHERE name = ?1 AND (" IN_FORCE " OR entry_time > ?3)",
                            name, now, now - SECONDS_PER_DAY);
}

enum {
    PAGE_TEXT_MAX = 1 << 20
};

enum {
    AUDITED_BYTES_MAX = 4096
};

/* Only a host list can be longer than AUDITED_BYTES_MAX. */
static void shorten_texts(json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        if (json_is_object(value)) {
            shorten_texts(value);
        } else if (json_string_length(value) > AUDITED_BYTES_MAX) {
            json_object_set_new(
                object, key, json_sprintf("%.*s...", AUDITED_BYTES_MAX, json_string_value(value)));
        }
    }
}

static json_t *describe_set_nodes(const Fairshare__V1__SetNodesRequest *request)
{
    Fairshare__V1__SetNodesRequest rest = *request;
    rest.n_nodes = 0;
    json_t *json = message_to_brief_json(&rest.base);
    json_object_set_new(json, "nodes", json_integer((json_int_t)request->n_nodes));
    return json;
}

/* The request as JSON. Imported runs, archived jobs and the entries of a long description of nodes
 * are only counted, since they would fill the table. */
static json_t *describe_request(const ProtobufCMessage *request)
{
    if (request->descriptor == &fairshare__v1__archive_jobs_request__descriptor) {
        const Fairshare__V1__ArchiveJobsRequest *archive = (const void *)request;
        return json_pack("{sosI}", "before", json_sprintf("%" PRId64, archive->before), "jobs",
                         (json_int_t)archive->n_jobs);
    }
    if (request->descriptor == &fairshare__v1__set_nodes_request__descriptor &&
        protobuf_c_message_get_packed_size(request) > AUDITED_BYTES_MAX) {
        return describe_set_nodes((const void *)request);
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
    json_t *json = describe_request(change->request);
    shorten_texts(json);
    char *text = json_dumps(json, JSON_COMPACT);
    database_run(database,
                 "INSERT INTO audit (sequence, time, author, proof, address, method, request) "
                 "VALUES (?, ?, ?, ?, ?, ?, ?)",
                 change->sequence, change->time, change->peer->caller.name,
                 auth_method_name(change->peer->caller.auth), change->peer->address, change->method,
                 text);
    free(text);
    json_decref(json);
}

static Query select_audit_records(Database *database, const AuditFilter *filter)
{
    const Fairshare__V1__ListAuditRequest *request = filter->request;
    return query_begin(
        database,
        "SELECT proof, * FROM audit WHERE sequence < ?1 AND time >= ?2 AND time < ?3 "
        "AND ?4 IN ('', author) AND (?5 = '' OR method = ?5 COLLATE NOCASE) AND (?6 = '' "
        "OR EXISTS (SELECT 1 FROM json_tree(request) WHERE atom = ?6 COLLATE NOCASE)) "
        "ORDER BY sequence DESC",
        filter->before_sequence != 0 ? filter->before_sequence : INT64_MAX, request->since,
        request->until != 0 ? request->until : INT64_MAX, request->author, request->method,
        request->about);
}

const ProtobufCMessage *audit_read(Database *database, const void *input, Arena *arena)
{
    const AuditFilter *filter = input;
    Fairshare__V1__ListAuditResponse *page = ARENA_MESSAGE(arena, list_audit_response);
    size_t text_size = 0;
    Query query = select_audit_records(database, filter);
    while (query_next_row(&query)) {
        if (page->n_records == filter->page_size || text_size >= PAGE_TEXT_MAX) {
            int64_t last = page->records[page->n_records - 1]->sequence;
            page->next_page_token = arena_copy_text(arena, units_format("%" PRId64, last).text);
            query_end(&query);
            break;
        }
        Fairshare__V1__AuditRecord *record = MESSAGE_ADD(arena, page, records, audit_record);
        record->proof = (Fairshare__V1__Proof)auth_method_named(query_text(&query));
        query_message(&query, &record->base, arena);
        text_size += strlen(record->request);
    }
    return &page->base;
}
