#include "daemon/store/limit_rows.h"

/* NULL is SQL's NULL. */
static void bind_entity(Query *query, const void *entity)
{
    query_bind_optional(query, entity != NULL ? amount_given(((const Entity *)entity)->id)
                                              : (OptionalAmount){0});
}

static void *query_optional_entity(Query *query, const Registry *registry)
{
    Query peek = *query;
    if (query_optional(&peek).given) {
        return query_entity(query, registry);
    }
    *query = peek;
    return NULL;
}

static void save_limits(Database *database, const Limits *limits)
{
    Query query = query_begin(
        database, "INSERT OR REPLACE INTO limits (id, project, user, class, each_user, "
                  "running_jobs, submitted_jobs, cores, gpus, job_cores, job_gpus, job_memory_mib, "
                  "job_nodes, job_time, start_time, end_time, suspended, reason) VALUES (?, ?, ?, "
                  "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, limits->id);
    bind_entity(&query, limits->scope.project);
    query_bind_text(&query, limits->scope.user);
    bind_entity(&query, limits->scope.job_class);
    query_bind(&query, limits->scope.each_user);
    for (int kind = 0; kind < LIMIT_KIND_COUNT; kind++) {
        query_bind_optional(&query, limits->most[kind]);
    }
    query_bind_optional(&query, (OptionalAmount){limits->dates.from != 0, limits->dates.from});
    query_bind_optional(&query,
                        (OptionalAmount){limits->dates.until != TIME_NEVER, limits->dates.until});
    query_bind(&query, limits->suspended);
    query_bind_text(&query, limits->reason);
    query_run(&query);
}

static void load_limits(Database *database, Engine *engine)
{
    Query query = query_begin(
        database, "SELECT id, project, user, class, each_user, running_jobs, submitted_jobs, "
                  "cores, gpus, job_cores, job_gpus, job_memory_mib, job_nodes, job_time, "
                  "start_time, end_time, suspended, reason FROM limits ORDER BY id");
    while (query_next_row(&query)) {
        int64_t id = query_integer(&query);
        LimitScope scope;
        scope.project = query_optional_entity(&query, &engine->share_nodes);
        scope.user = query_text(&query);
        scope.job_class = query_optional_entity(&query, &engine->classes);
        scope.each_user = query_integer(&query);
        Limits *limits = limits_create(engine, scope);
        for (int kind = 0; kind < LIMIT_KIND_COUNT; kind++) {
            limits->most[kind] = query_optional(&query);
        }
        limits->dates.from = amount_or(query_optional(&query), 0);
        limits->dates.until = amount_or(query_optional(&query), TIME_NEVER);
        limits->suspended = query_integer(&query);
        free(limits->reason);
        limits->reason = memory_copy_text(query_text(&query));
        if (limits->id != id) {
            database_fail_damaged(database, "a row has been deleted");
        }
    }
    for (size_t i = 0; i < engine->top_projects.count; i++) {
        limits_cover_tree(engine, engine->top_projects.items[i]);
    }
}

static void save_booking(Database *database, const Booking *booking, int64_t now)
{
    Query query =
        query_begin(database, "INSERT INTO bookings (id, partition, project, start_time, end_time, "
                              "whole, cores, gpus, memory_mib, nodes, author, reason, entry_time, "
                              "removal_time) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)");
    query_bind(&query, booking->id);
    bind_entity(&query, booking->partition);
    bind_entity(&query, booking->project);
    query_bind(&query, booking->span.from);
    query_bind(&query, booking->span.until);
    query_bind(&query, booking->is_whole);
    query_bind_resources(&query, &booking->size);
    query_bind_text(&query, booking->author);
    query_bind_text(&query, booking->reason);
    query_bind(&query, now);
    query_run(&query);
}

static void load_bookings(Database *database, Engine *engine)
{
    engine->last_booking_id = database_integer(database, "SELECT max(id) FROM bookings");
    Query query = query_begin(
        database, "SELECT id, partition, project, start_time, end_time, whole, cores, gpus, "
                  "memory_mib, nodes, author, reason, entry_time, removal_time FROM bookings WHERE "
                  "removal_time IS NULL AND end_time > ? ORDER BY id");
    query_bind(&query, engine->now);
    while (query_next_row(&query)) {
        Booking booking;
        booking.id = query_integer(&query);
        booking.partition = query_entity(&query, &engine->partitions);
        booking.project = query_optional_entity(&query, &engine->share_nodes);
        booking.span.from = query_integer(&query);
        booking.span.until = query_integer(&query);
        booking.is_whole = query_integer(&query);
        booking.size = query_resources(&query);
        booking.author = (char *)query_text(&query);
        booking.reason = (char *)query_text(&query);
        if (booking.partition != NULL) {
            booking_restore(booking);
        }
    }
}

void limits_and_bookings_save(Database *database, const Engine *engine)
{
    const Changes *changes = &engine->changes;
    for (size_t i = 0; i < changes->limits.count; i++) {
        save_limits(database, changes->limits.items[i]);
    }
    for (size_t i = 0; i < changes->added_bookings.count; i++) {
        save_booking(database, &changes->added_bookings.items[i], engine->now);
    }
    for (size_t i = 0; i < changes->removed_bookings.count; i++) {
        Query query = query_begin(database, "UPDATE bookings SET removal_time = ? WHERE id = ?");
        query_bind(&query, engine->now);
        query_bind(&query, changes->removed_bookings.items[i]);
        query_run(&query);
    }
}

void limits_and_bookings_load(Database *database, Engine *engine)
{
    load_limits(database, engine);
    load_bookings(database, engine);
}
