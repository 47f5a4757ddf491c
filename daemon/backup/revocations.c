#include "daemon/backup/revocations.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "daemon/store/store.h"

static void copy_tokens(Revocations *revocations, Database *restored, Database *source)
{
    Query revoked = query_begin(
        source, "SELECT revocation_time, hash FROM tokens WHERE revocation_time IS NOT NULL");
    while (query_next_row(&revoked)) {
        Query update = query_begin(restored, "UPDATE tokens SET revocation_time = ? "
                                             "WHERE hash = ? AND revocation_time IS NULL");
        query_bind(&update, query_integer(&revoked));
        query_bind_text(&update, query_text(&revoked));
        query_run(&update);
        revocations->tokens += sqlite3_changes(restored->handle);
    }
}

/* Whether the source has the restored database's latest administrative change too. */
static bool is_continuation(Database *restored, Database *source)
{
    bool has_it = false;
    Query last = query_begin(restored, "SELECT sequence, time, method, request FROM audit "
                                       "ORDER BY sequence DESC LIMIT 1");
    while (query_next_row(&last)) {
        Query same = query_begin(source, "SELECT count(*) FROM audit WHERE sequence = ? "
                                         "AND time = ? AND method = ? AND request = ?");
        query_bind(&same, query_integer(&last));
        query_bind(&same, query_integer(&last));
        query_bind_text(&same, query_text(&last));
        query_bind_text(&same, query_text(&last));
        has_it = query_only_integer(&same) > 0;
    }
    return has_it;
}

/* A database that is no continuation, such as a new one, may never have had a role. There a role
 * counts as revoked only if the audit log says so. */
static void copy_roles(Revocations *revocations, Database *restored, Database *source,
                       bool continues)
{
    int64_t time = database_integer(restored, "SELECT time FROM engine");
    Query grants = query_begin(restored, "SELECT name, role, scope FROM role_grants");
    while (query_next_row(&grants)) {
        const char *name = query_text(&grants);
        const char *role = query_text(&grants);
        const char *scope = query_text(&grants);
        Query revoked = query_begin(
            source,
            "SELECT NOT EXISTS (SELECT 1 FROM role_grants WHERE (name, role, scope) = (?1, ?2, "
            "?3)) "
            "AND (?4 OR EXISTS (SELECT 1 FROM audit WHERE method = 'RevokeRole' AND time >= ?5 "
            "AND request ->> '$.grant.name' = ?1 "
            "AND request ->> '$.grant.role' = 'ROLE_' || upper(replace(?2, '-', '_')) "
            "AND ?3 = coalesce(request ->> '$.grant.cluster', request ->> '$.grant.project', "
            "'')))");
        query_bind_text(&revoked, name);
        query_bind_text(&revoked, role);
        query_bind_text(&revoked, scope);
        query_bind(&revoked, continues);
        query_bind(&revoked, time);
        if (query_only_integer(&revoked) != 0) {
            Query removal = query_begin(
                restored, "DELETE FROM role_grants WHERE (name, role, scope) = (?, ?, ?)");
            query_bind_text(&removal, name);
            query_bind_text(&removal, role);
            query_bind_text(&removal, scope);
            query_run(&removal);
            revocations->roles++;
        }
    }
}

void revocations_copy(Revocations *revocations, Database *restored, const Path *source)
{
    /* SQLite would delete the log of an empty file. */
    struct stat status;
    if (stat(source->text, &status) != 0 || status.st_size == 0) {
        return;
    }
    Database database;
    database_open(&database, source->text, SQLITE_OPEN_READONLY);
    bool continues = is_continuation(restored, &database);
    copy_tokens(revocations, restored, &database);
    copy_roles(revocations, restored, &database, continues);
    Error error;
    if (database_check(&database, &error)) {
        revocations->has_later |= continues;
    } else if (revocations->unreadable.code == ERROR_NONE) {
        error_set(&revocations->unreadable, error.code, "%s cannot be read (%s)", source->text,
                  error.message);
    }
    database_close(&database);
}

void revocations_copy_from_aside(Revocations *revocations, Database *restored, const Path *place)
{
    Path rescued = path_with(place, STORE_RESCUED_SUFFIX);
    revocations_copy(revocations, restored, &rescued);
    for (int64_t number = path_last_number(place->text, PLACE_ASIDE_SUFFIX); number > 0; number--) {
        Path old = path_aside(place, number);
        revocations_copy(revocations, restored, &old);
    }
}

void revocations_print(const Revocations *revocations)
{
    if (revocations->tokens > 0 || revocations->roles > 0) {
        printf("Revoked since, and still revoked: %" PRId64 " of its tokens, and %" PRId64
               " of its roles.\n",
               revocations->tokens, revocations->roles);
    }
}
