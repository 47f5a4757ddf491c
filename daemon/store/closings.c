#include "daemon/store/closings.h"

#include "lib/engine/ledger/closing.h"

static Query begin_for(Database *database, int64_t domain, const char *month, const char *sql)
{
    Query query = query_begin(database, sql);
    query_bind(&query, domain);
    query_bind_text(&query, month);
    return query;
}

static void save_project(Query *query, const Fairshare__V1__ClosingProject *project)
{
    query_bind_text(query, project->project);
    query_bind_text(query, closing_outcome_name((ClosingOutcome)project->outcome));
    query_bind(query, project->before);
    query_bind(query, project->after);
    query_bind(query, project->usage);
    query_bind(query, project->year_usage);
    query_bind(query, project->grants);
    query_bind(query, project->ceiling);
    query_bind(query, project->reward_threshold);
    query_bind_text(query, project->explanation);
    query_run(query);
}

void closing_save(Database *database, const Domain *domain, const Fairshare__V1__Closing *closing,
                  int64_t last_entry)
{
    Query query = begin_for(database, domain->entity.id, closing->month,
                            "INSERT INTO closings (domain, month, month_of_year, pool, carried, "
                            "carried_in, released, unreleased, closing_time, author, forced, "
                            "last_entry) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, closing->month_of_year);
    query_bind(&query, closing->pool);
    query_bind(&query, closing->carried);
    query_bind(&query, closing->carried_in);
    query_bind(&query, closing->released);
    query_bind(&query, closing->unreleased);
    query_bind(&query, closing->closing_time);
    query_bind_text(&query, closing->author);
    query_bind(&query, closing->forced);
    query_bind(&query, last_entry);
    query_run(&query);
    for (size_t i = 0; i < closing->n_settings; i++) {
        query = begin_for(
            database, domain->entity.id, closing->month,
            "INSERT INTO closing_settings (domain, month, key, value) VALUES (?, ?, ?, ?)");
        query_bind_text(&query, closing->settings[i]->key);
        query_bind_text(&query, closing->settings[i]->value);
        query_run(&query);
    }
    for (size_t i = 0; i < closing->n_projects; i++) {
        query = begin_for(database, domain->entity.id, closing->month,
                          "INSERT INTO closing_projects (domain, month, project, outcome, before, "
                          "after, usage, year_usage, grants, ceiling, reward_threshold, "
                          "explanation) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
        save_project(&query, closing->projects[i]);
    }
}

static Fairshare__V1__ClosingOutcome query_closing_outcome(Query *query)
{
    const char *name = query_text(query);
    for (ClosingOutcome outcome = CLOSING_UNCHANGED; outcome <= CLOSING_EXPIRED; outcome++) {
        if (strcmp(name, closing_outcome_name(outcome)) == 0) {
            return (Fairshare__V1__ClosingOutcome)outcome;
        }
    }
    database_fail_damaged(query->database, "a closing has an unknown outcome");
    return FAIRSHARE__V1__CLOSING_OUTCOME__CLOSING_OUTCOME_UNSPECIFIED;
}

bool closing_exists(Database *database, const Domain *domain, Month month)
{
    ShortText text = month_format(month);
    Query query = begin_for(database, domain->entity.id, text.text,
                            "SELECT count(*) FROM closings WHERE domain = ? AND month = ?");
    return query_only_integer(&query) > 0;
}

static void read_projects(Database *database, const ClosingFilter *filter, Arena *arena,
                          Fairshare__V1__Closing *closing)
{
    Query query = begin_for(
        database, filter->domain, closing->month,
        "SELECT project, outcome, before, after, usage, year_usage, grants, "
        "ceiling, reward_threshold, explanation FROM closing_projects "
        "WHERE domain = ? AND month = ? AND (?3 IS NULL OR +project IN (SELECT name "
        "FROM nodes WHERE kind = 'project' AND substr(?3, id, 1) = x'01')) ORDER BY project");
    query_bind_bytes(&query, filter->visibility.nodes, filter->visibility.node_count);
    ARRAY(Fairshare__V1__ClosingProject *) projects = {0};
    while (query_next_row(&query)) {
        Fairshare__V1__ClosingProject *project = ARENA_MESSAGE(arena, closing_project);
        project->project = arena_copy_text(arena, query_text(&query));
        project->outcome = query_closing_outcome(&query);
        project->before = query_integer(&query);
        project->after = query_integer(&query);
        project->usage = query_integer(&query);
        project->year_usage = query_integer(&query);
        project->grants = query_integer(&query);
        project->ceiling = query_integer(&query);
        project->reward_threshold = query_integer(&query);
        project->explanation = arena_copy_text(arena, query_text(&query));
        ARRAY_PUSH(projects, project);
    }
    closing->n_projects = projects.count;
    closing->projects = arena_take_pointers(arena, projects.items, projects.count);
}

static void read_settings(Database *database, const ClosingFilter *filter, Arena *arena,
                          Fairshare__V1__Closing *closing)
{
    Query query = begin_for(database, filter->domain, closing->month,
                            "SELECT key, value FROM closing_settings "
                            "WHERE domain = ? AND month = ? ORDER BY rowid");
    ARRAY(Fairshare__V1__Setting *) settings = {0};
    while (query_next_row(&query)) {
        Fairshare__V1__Setting *setting = ARENA_MESSAGE(arena, setting);
        setting->key = arena_copy_text(arena, query_text(&query));
        setting->value = arena_copy_text(arena, query_text(&query));
        ARRAY_PUSH(settings, setting);
    }
    closing->n_settings = settings.count;
    closing->settings = arena_take_pointers(arena, settings.items, settings.count);
}

Fairshare__V1__Closing *closing_read(Database *database, const ClosingFilter *filter, Month month,
                                     Arena *arena)
{
    char *month_text = arena_copy_text(arena, month_format(month).text);
    Query query =
        begin_for(database, filter->domain, month_text,
                  "SELECT month_of_year, pool, carried, carried_in, released, unreleased, "
                  "closing_time, author, forced FROM closings WHERE domain = ? AND month = ?");
    Fairshare__V1__Closing *closing = NULL;
    while (query_next_row(&query)) {
        closing = ARENA_MESSAGE(arena, closing);
        closing->domain = filter->domain_name;
        closing->month = month_text;
        closing->month_of_year = (int32_t)query_integer(&query);
        closing->pool = query_integer(&query);
        closing->carried = query_integer(&query);
        closing->carried_in = query_integer(&query);
        closing->released = query_integer(&query);
        closing->unreleased = query_integer(&query);
        closing->closing_time = query_integer(&query);
        closing->author = arena_copy_text(arena, query_text(&query));
        closing->forced = query_integer(&query) != 0;
        read_settings(database, filter, arena, closing);
        read_projects(database, filter, arena, closing);
    }
    return closing;
}
