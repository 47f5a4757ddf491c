#include "daemon/store/grant_rows.h"

#include <stdio.h>

void grants_visit(Database *database,
                  void (*visit)(void *context, const char *name, const Grant *grant), void *context)
{
    Query query =
        query_begin(database, "SELECT role, scope, name FROM role_grants ORDER BY 3, 1, 2");
    while (query_next_row(&query)) {
        Grant grant = {.role = role_named(query_text(&query))};
        snprintf(grant.scope, sizeof(grant.scope), "%s", query_text(&query));
        const char *name = query_text(&query);
        if (grant.role == ROLE_NONE || !text_is_given(name)) {
            database_fail_damaged(database, "a grant has no name or no known role");
        } else {
            visit(context, name, &grant);
        }
    }
}

static void add_to_roles(void *roles, const char *name, const Grant *grant)
{
    roles_add(roles, name, grant);
}

void grants_load(Store *store)
{
    roles_clear(&store->roles);
    grants_visit(&store->database, add_to_roles, &store->roles);
}

static void write_grant(Store *store, const char *sql, const char *name, const Grant *grant)
{
    Query query = query_begin(&store->database, sql);
    query_bind_text(&query, name);
    query_bind_text(&query, role_name(grant->role));
    query_bind_text(&query, grant->scope);
    query_run(&query);
}

void grant_save(Store *store, const char *name, const Grant *grant)
{
    roles_add(&store->roles, name, grant);
    write_grant(store, "INSERT INTO role_grants (name, role, scope) VALUES (?, ?, ?)", name, grant);
}

bool grant_delete(Store *store, const char *name, const Grant *grant)
{
    write_grant(store, "DELETE FROM role_grants WHERE name = ? AND role = ? AND scope = ?", name,
                grant);
    return roles_remove(&store->roles, name, grant);
}

void grants_delete_orphans(Store *store)
{
    Query query = query_begin(&store->database,
                              "DELETE FROM role_grants WHERE role = ? AND scope IN "
                              "(SELECT name FROM nodes WHERE kind = 'project' AND removed)");
    query_bind_text(&query, role_name(ROLE_COORDINATOR));
    query_run(&query);
    grants_load(store);
}
