/* A SQLite connection with cached statements, whose first failure sticks.
 *
 * After a failure every call does nothing and queries give no rows, so a caller may run many
 * statements and check once. That also keeps a statement from running outside the transaction that
 * a full disk has rolled back. One thread uses a Database at a time. */
#pragma once

#include <sqlite3.h>

#include "lib/common/calendar.h"
#include "lib/common/error.h"
#include "lib/engine/model/billing.h"
#include "lib/engine/model/entity.h"

#define MIB (INT64_C(1) << 20)

enum {
    STORE_APPLICATION_ID = 0x46534844, /* "FSHD", in the header of every database of ours */
};

typedef struct {
    sqlite3 *handle;
    struct CachedStatement *statements;
    bool failed;
    Error failure;
} Database;

/* `flags` are those of sqlite3_open_v2. Call database_close even if this fails. */
void database_open(Database *database, const char *path, int flags);
void database_close(Database *database);

/* Whether to wait up to a second for another program's lock. At first it does. */
void database_set_patient(Database *database, bool patient);

/* Runs any number of statements without parameters. */
void database_execute(Database *database, const char *script);

/* The value that a query of one row and column gives. `sql` is as for query_begin. */
int64_t database_integer(Database *database, const char *sql);

/* Records that the contents make no sense. */
void database_fail_damaged(Database *database, const char *what);

/* Returns whether all went well. If not, gives the failure and makes the connection usable. */
bool database_check(Database *database, Error *error);

/* One use of a statement: bind each parameter in turn, then run it or read its rows to the end. */
typedef struct {
    Database *database;
    sqlite3_stmt *statement;
    int bound;
    int column;
} Query;

/* `sql` must be a literal: statements are cached by its address. */
Query query_begin(Database *database, const char *sql);

/* Text and bytes are borrowed until the query has ended. NULL text is SQL's NULL. */
void query_bind(Query *query, int64_t integer);
void query_bind_real(Query *query, double real);
void query_bind_optional(Query *query, OptionalAmount amount);
void query_bind_text(Query *query, const char *text);
void query_bind_short_text(Query *query, ShortText text); /* copied */
void query_bind_bytes(Query *query, const void *bytes, size_t size);
void query_bind_fraction(Query *query, const Fraction *fraction);
void query_bind_resources(Query *query, const Resources *resources);
void query_bind_width(Query *query, Width width); /* as width, width_millionths */

void query_run(Query *query);
bool query_next_row(Query *query);

/* Leaves the remaining rows unread. */
void query_end(Query *query);

/* Runs a query of one row and column. */
int64_t query_only_integer(Query *query);

/* Each of these reads the next column. Text and bytes last until the next row. */
int64_t query_integer(Query *query);
double query_real(Query *query);
OptionalAmount query_optional(Query *query);
const char *query_text(Query *query); /* empty for NULL */
const void *query_bytes(Query *query, size_t *size);
Resources query_resources(Query *query);
Width query_width(Query *query);
Month query_month(Query *query);

/* False for NULL, which leaves `fraction` alone. */
bool query_fraction(Query *query, Fraction *fraction);

/* The entity with the column's id. If there is none, fails the database and gives NULL. */
void *query_entity(Query *query, const Registry *registry);

/* Begins a query with the table `subtree`: the ids of the node bound to the parameter, and of all
 * that are now beneath it. */
#define WITH_SUBTREE(parameter)                                                                    \
    "WITH RECURSIVE subtree (id) AS (SELECT " parameter " UNION ALL "                              \
    "SELECT nodes.id FROM nodes JOIN subtree ON nodes.parent = subtree.id) "
