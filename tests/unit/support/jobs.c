#include "tests/unit/support/jobs.h"

#include "tests/unit/support/history.h"

JobEvent submission(const TestSite *site, const char *id, const char *owner, int64_t cores,
                    int64_t time_limit)
{
    const ShareNode *membership = node_of(site, owner);
    return (JobEvent){
        .kind = EVENT_SUBMIT,
        .id = id,
        .project = membership->parent->entity.name,
        .user = membership->entity.name,
        .edit.partition = site->partition->entity.name,
        .edit.size[RESOURCE_CORES] = amount_given(cores),
        .edit.time_limit = amount_given(time_limit),
    };
}

bool try_event(TestSite *site, JobEvent event)
{
    site_commit(site);
    event.cluster = site->partition->cluster;
    bool needs_history = event_needs_history(&event);
    JobHistory history =
        needs_history
            ? history_look_up(&site->history, engine_site(site->engine)->requirements, &event)
            : (JobHistory){0};
    bool accepted = event_apply(site->engine, &event, needs_history ? &history : NULL,
                                &site->result, &site->error);
    job_history_free(&history);
    site->result.job = NULL;
    site_commit(site);
    return accepted;
}

void apply_event(TestSite *site, JobEvent event)
{
    /* An assertion writes to a file even when it holds, and some tests send many events. */
    if (!try_event(site, event)) {
        ck_abort_msg("an event for '%s' was refused: %s", event.id, site->error.message);
    }
}

bool try_valued(TestSite *site, JobEvent event, const char *value, const char *duration)
{
    bool accepted =
        job_edit_parse(&event.edit, value, duration, &site->error) && try_event(site, event);
    free(event.edit.value);
    free(event.edit.duration);
    return accepted;
}

void submit_valued(TestSite *site, const char *id, const char *owner, int64_t time_limit,
                   const char *value, const char *duration)
{
    ASSERT_DONE(site,
                try_valued(site, submission(site, id, owner, 1, time_limit), value, duration));
}

void submit(TestSite *site, const char *id, const char *owner, int64_t cores, int64_t time_limit)
{
    apply_event(site, submission(site, id, owner, cores, time_limit));
}

void submit_in_class(TestSite *site, const char *id, const char *owner, const char *job_class)
{
    JobEvent event = submission(site, id, owner, 1, 100);
    event.edit.job_class = job_class;
    apply_event(site, event);
}

void submit_many(TestSite *site, const char *prefix, int count, const char *owner, int64_t cores,
                 int64_t time_limit)
{
    for (int i = 1; i <= count; i++) {
        ShortText id = units_format("%s%d", prefix, i);
        submit(site, id.text, owner, cores, time_limit);
    }
}

void launch(TestSite *site, const char *id, const char *owner, int64_t cores, int64_t time_limit)
{
    submit(site, id, owner, cores, time_limit);
    report(site, EVENT_START, id);
}

bool try_report(TestSite *site, EventKind kind, const char *id)
{
    return try_event(site, (JobEvent){.kind = kind, .id = id});
}

void report(TestSite *site, EventKind kind, const char *id)
{
    apply_event(site, (JobEvent){.kind = kind, .id = id});
}

void report_at(TestSite *site, int64_t time, EventKind kind, const char *id)
{
    advance_to(site, time);
    report(site, kind, id);
}

void report_dated(TestSite *site, int64_t time, EventKind kind, const char *id)
{
    apply_event(site, (JobEvent){.kind = kind, .id = id, .time = amount_given(time)});
}

void report_for_run(TestSite *site, int64_t run_number, EventKind kind, const char *id)
{
    apply_event(site, (JobEvent){.kind = kind, .id = id, .run_number = amount_given(run_number)});
}

bool try_change(TestSite *site, const char *id, JobEdit edit)
{
    return try_event(site, (JobEvent){.kind = EVENT_CHANGE, .id = id, .edit = edit});
}

void change_job(TestSite *site, const char *id, JobEdit edit)
{
    ASSERT_DONE(site, try_change(site, id, edit));
}

const Job *job_of(const TestSite *site, const char *id)
{
    const Job *job = job_find(site->partition->cluster, id);
    for (size_t i = site->history.count; job == NULL && i > 0; i--) {
        if (strcmp(site->history.items[i - 1]->id, id) == 0) {
            job = site->history.items[i - 1];
        }
    }
    if (job == NULL) {
        ck_abort_msg("there is no job '%s'", id);
    }
    return job;
}
