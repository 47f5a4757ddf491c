#include "client/simulator/history.h"

#include "lib/common/name.h"
#include "lib/engine/commands/engine.h"

static const JobClass *ensure_class(const HistoryJobs *jobs, const char *name, Error *error)
{
    const JobClass *job_class = name_find(&jobs->engine->classes.names, name);
    if (job_class != NULL) {
        return job_class;
    }
    ARRAY_PUSH(jobs->site->removed_classes, arena_copy_text(&jobs->trace->records, name));
    return job_class_add(jobs->engine, name, &(JobClassEdit){0}, error);
}

static RunPeriod period_of(const Fairshare__V1__Job *job, int64_t start_time, Span window)
{
    if (start_time < window.from) {
        return RUN_BEFORE_WINDOW;
    }
    return job->submit_time < window.until ? RUN_IN_WINDOW : RUN_AFTER_WINDOW;
}

/* A last run that did not finish delivers no value, and says nothing of how long the job takes. */
static EventKind ending_of(const Fairshare__V1__Job *job, size_t index)
{
    if (index + 1 < job->n_runs) {
        return EVENT_REQUEUE;
    }
    return (Outcome)job->runs[index]->outcome == OUTCOME_FINISHED ? EVENT_FINISH : EVENT_CANCEL;
}

/* The rate that a resource manager would state for the run to be billed as it was. */
static OptionalAmount billing_rate_of(const Fairshare__V1__Run *run, const JobClass *job_class)
{
    Fraction factor = job_class->spec.charge_factor;
    OptionalAmount width = {0};
    Error unused;
    if (factor.numerator == 0 || !billing_parse_stated(run->exact_width, &width, &unused)) {
        return (OptionalAmount){0};
    }
    Wide rate = (Wide)width.value * (Wide)factor.denominator / (Wide)factor.numerator;
    return (OptionalAmount){width.given, amount_from_wide(rate)};
}

/* The history has only a job's latest not-before time and work done. The first goes to the first
 * run that kept to it, and the second to the last run, so that neither is known too early. */
static const RunRecord *record_run(const HistoryJobs *jobs, const Fairshare__V1__Job *job,
                                   size_t index, const JobClass *job_class, int64_t ready_time)
{
    Arena *arena = &jobs->trace->records;
    /* Clocks differ, so a start may be dated before the job was there. */
    int64_t start_time = amount_max(job->runs[index]->start_time, ready_time);
    bool was_deferred = job->not_before > ready_time && job->not_before <= start_time;
    RunRecord *record = arena_new(arena, 1, sizeof(*record));
    *record = (RunRecord){
        .period = period_of(job, start_time, jobs->window),
        .earlier_runs = index,
        .ending = ending_of(job, index),
        .start_time = start_time,
        .size = recorded_resources(job->size),
        .job_class = arena_copy_text(arena, job->job_class),
        .max_value = job_class->spec.max_value,
        .priority = job->priority,
        .not_before = was_deferred ? job->not_before : 0,
        .work_done = index + 1 == job->n_runs ? job->work_done : 0,
        .billing_rate = billing_rate_of(job->runs[index], job_class),
    };
    const Weights *weights = &partition_next(jobs->engine, NULL)->spec.weights;
    record->width =
        billing_width(weights, record->billing_rate, job_class->spec.charge_factor, &record->size);
    return record;
}

static void count_run(HistoryJobs *jobs, const TraceJob *run, const Fairshare__V1__Run *reported)
{
    const RunRecord *record = run->record;
    if (record->period == RUN_BEFORE_WINDOW) {
        jobs->counts.running_at_opening += trace_job_end_time(run) > jobs->window.from;
    } else if (record->period == RUN_IN_WINDOW) {
        jobs->counts.still_running += (Outcome)reported->outcome == OUTCOME_NONE;
        jobs->counts.requeued += record->earlier_runs > 0;
        int64_t latest = amount_max(jobs->last_start_time.value, record->start_time);
        jobs->last_start_time = amount_given(latest);
    }
}

/* Takes over the value and the duration of `expected`. */
static void add_runs(HistoryJobs *jobs, const Fairshare__V1__Job *job, const JobClass *job_class,
                     const JobEdit *expected)
{
    TraceJob run = {
        .submit_time = job->submit_time,
        .time_limit = job->time_limit,
        .cores = job->size->cores,
        .user = trace_ensure_user(jobs->trace, job->project, job->user),
        .value = expected->value,
        .duration = expected->duration,
    };
    for (size_t i = 0; i < job->n_runs; i++) {
        run.record = record_run(jobs, job, i, job_class, run.submit_time);
        run.start_time = run.record->start_time;
        run.run_time = amount_max(job->runs[i]->run_time, 1);
        trace_add_job(jobs->trace, run);
        count_run(jobs, &run, job->runs[i]);
        run.submit_time = trace_job_end_time(&run);
        run.value = NULL;
        run.duration = NULL;
    }
}

bool history_jobs_add(HistoryJobs *jobs, const Fairshare__V1__Job *job, Error *error)
{
    bool is_counted = job->submit_time < jobs->window.until &&
                      (job->end_time == 0 || job->end_time >= jobs->window.from);
    if (job->n_runs == 0) {
        jobs->counts.never_started += is_counted;
        return true;
    }
    Resources size = recorded_resources(job->size);
    Resources room = partition_configured(partition_next(jobs->engine, NULL));
    if (!resources_fit(&size, &room)) {
        jobs->counts.too_large += is_counted;
        return true;
    }
    const JobClass *job_class = ensure_class(jobs, job->job_class, error);
    JobEdit expected = {0};
    if (job_class == NULL || !job_edit_parse(&expected, job->value, job->duration, error)) {
        free(expected.value);
        free(expected.duration);
        return false;
    }
    add_runs(jobs, job, job_class, &expected);
    return true;
}

#define LEAD_IN (90 * SECONDS_PER_DAY)

enum {
    PAGE_SIZE = 10000
};

typedef struct {
    History *history;
    Fairshare *client;
    Error *error;
} Fetch;

/* The response, which the caller frees; or NULL. */
static void *call(const Fetch *fetch, const ProtobufCMessage *request)
{
    ProtobufCMessage *response = NULL;
    fetch->history->status = fairshare_call(fetch->client, request, &response);
    if (fetch->history->status != FAIRSHARE_OK) {
        error_set(fetch->error, (ErrorCode)fairshare_error_code(fetch->client), "%s",
                  fairshare_error_message(fetch->client));
        return NULL;
    }
    return response;
}

/* The same, but the response lasts as long as the history. */
static const void *call_and_keep(const Fetch *fetch, const ProtobufCMessage *request)
{
    ProtobufCMessage *response = call(fetch, request);
    if (response != NULL) {
        ARRAY_PUSH(fetch->history->responses, response);
    }
    return response;
}

static const Fairshare__V1__Partition *fetch_partition(const Fetch *fetch, const char *name)
{
    Fairshare__V1__ListPartitionsRequest request = FAIRSHARE__V1__LIST_PARTITIONS_REQUEST__INIT;
    const Fairshare__V1__ListPartitionsResponse *list = call_and_keep(fetch, &request.base);
    if (list == NULL) {
        return NULL;
    }
    if (name == NULL && list->n_partitions == 1) {
        return list->partitions[0];
    }
    Suggestion suggestion = {.typed = name != NULL ? name : DEFAULT_NAME};
    for (size_t i = 0; i < list->n_partitions; i++) {
        if (strcmp(list->partitions[i]->name, suggestion.typed) == 0) {
            return list->partitions[i];
        }
        suggestion_consider(&suggestion, list->partitions[i]->name);
    }
    if (name != NULL) {
        error_set(fetch->error, ERROR_NOT_FOUND, "unknown partition '%s'", name);
        suggestion_explain(&suggestion, "see fsctl partition list", fetch->error);
    } else {
        error_set(fetch->error, ERROR_INVALID_ARGUMENT, "the site has %zu partitions; give %s",
                  list->n_partitions, list->n_partitions > 0 ? "--partition" : "a trace");
    }
    return NULL;
}

static bool fetch_site(const Fetch *fetch, const char *partition)
{
    RecordedSite *site = &fetch->history->site;
    site->partition = fetch_partition(fetch, partition);
    if (site->partition == NULL) {
        return false;
    }
    Fairshare__V1__ListClassesRequest classes = FAIRSHARE__V1__LIST_CLASSES_REQUEST__INIT;
    Fairshare__V1__GetSharesRequest shares = FAIRSHARE__V1__GET_SHARES_REQUEST__INIT;
    shares.domain = site->partition->domain;
    site->classes = call_and_keep(fetch, &classes.base);
    site->shares = site->classes != NULL ? call_and_keep(fetch, &shares.base) : NULL;
    return site->shares != NULL;
}

static bool take_setting(const Fetch *fetch, SettingEdit edit)
{
    return overrides_edit(&fetch->history->settings, SCOPE_SITE, &edit, 1, fetch->error) ||
           FAIL_IN(fetch->error, "the daemon's settings");
}

static bool take_overrides(const Fetch *fetch, Fairshare__V1__Setting *const *settings,
                           size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!take_setting(fetch, (SettingEdit){settings[i]->key, settings[i]->value})) {
            return false;
        }
    }
    return true;
}

/* A default is left unset, since what it means may depend on the policy. */
static bool fetch_site_settings(const Fetch *fetch)
{
    Fairshare__V1__ListSettingsRequest request = FAIRSHARE__V1__LIST_SETTINGS_REQUEST__INIT;
    const Fairshare__V1__ListSettingsResponse *list = call_and_keep(fetch, &request.base);
    for (size_t i = 0; list != NULL && i < list->n_settings; i++) {
        const Fairshare__V1__SettingInfo *setting = list->settings[i];
        if (strcmp(setting->value, setting->default_value) != 0 &&
            !take_setting(fetch, (SettingEdit){setting->key, setting->value})) {
            return false;
        }
    }
    return list != NULL;
}

static bool fetch_own_settings(const Fetch *fetch)
{
    const Fairshare__V1__Partition *partition = fetch->history->site.partition;
    Fairshare__V1__ListDomainsRequest request = FAIRSHARE__V1__LIST_DOMAINS_REQUEST__INIT;
    const Fairshare__V1__ListDomainsResponse *list = call_and_keep(fetch, &request.base);
    for (size_t i = 0; list != NULL && i < list->n_domains; i++) {
        const Fairshare__V1__Domain *domain = list->domains[i];
        if (strcmp(domain->name, partition->domain) == 0 &&
            !take_overrides(fetch, domain->settings, domain->n_settings)) {
            return false;
        }
    }
    return list != NULL && take_overrides(fetch, partition->settings, partition->n_settings);
}

/* The page's jobs come latest first. */
static bool add_page(HistoryJobs *jobs, const Fairshare__V1__ListHistoryResponse *page,
                     int64_t submitted_from, Error *error)
{
    if (jobs->window.from < page->archived_until) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "some jobs have been archived; give --since %s or later",
                    units_format_time(page->archived_until).text);
    }
    for (size_t i = page->n_jobs; i > 0; i--) {
        const Fairshare__V1__Job *job = page->jobs[i - 1];
        if (job->submit_time >= submitted_from && !history_jobs_add(jobs, job, error)) {
            return FAIL_IN(error, "job '%s'", job->id);
        }
    }
    return true;
}

/* Adds the jobs that were live within the span and not submitted before `submitted_from`. */
static bool fetch_jobs(const Fetch *fetch, HistoryJobs *jobs, Span span, int64_t submitted_from)
{
    Fairshare__V1__ListHistoryRequest request = FAIRSHARE__V1__LIST_HISTORY_REQUEST__INIT;
    request.partition = fetch->history->site.partition->name;
    request.since = span.from;
    request.until = span.until != TIME_NEVER ? span.until : 0;
    request.page_size = PAGE_SIZE;
    ARRAY(Fairshare__V1__ListHistoryResponse *) pages = {0};
    Fairshare__V1__ListHistoryResponse *page = NULL;
    do {
        page = call(fetch, &request.base);
        if (page != NULL) {
            ARRAY_PUSH(pages, page);
            request.page_token = page->next_page_token;
        }
    } while (page != NULL && text_is_given(page->next_page_token));

    bool is_added = page != NULL;
    for (size_t i = pages.count; i > 0; i--) {
        is_added = is_added && add_page(jobs, pages.items[i - 1], submitted_from, fetch->error);
        fairshare_free(&pages.items[i - 1]->base);
    }
    ARRAY_FREE(pages);
    return is_added;
}

static bool fetch_workload(const Fetch *fetch, HistoryJobs *jobs)
{
    Span window = jobs->window;
    if (!fetch_jobs(fetch, jobs, (Span){amount_max(window.from - LEAD_IN, 0), window.until}, 0)) {
        return false;
    }
    if (!jobs->last_start_time.given) {
        return FAIL(fetch->error, ERROR_NOT_FOUND,
                    "partition '%s' has no job to replay in that time; see fsctl history",
                    fetch->history->site.partition->name);
    }
    Span aftermath = {window.until, jobs->last_start_time.value + 1};
    return aftermath.until <= aftermath.from || fetch_jobs(fetch, jobs, aftermath, aftermath.from);
}

bool history_fetch(History *history, Fairshare *client, HistoryQuery query, Trace *trace,
                   Error *error)
{
    Fetch fetch = {history, client, error};
    if (!fetch_site(&fetch, query.partition) || !fetch_site_settings(&fetch) ||
        !fetch_own_settings(&fetch)) {
        return false;
    }
    trace->cores = history->site.partition->capacity->cores;
    trace->opening_time = query.window.from;
    HistoryJobs jobs = {
        .trace = trace,
        .site = &history->site,
        .engine = engine_create(0),
        .window = query.window,
    };
    engine_add_defaults(jobs.engine);
    bool is_read =
        recorded_site_fill(&history->site, jobs.engine, error) && fetch_workload(&fetch, &jobs);
    history->counts = jobs.counts;
    engine_free(jobs.engine);
    return is_read;
}

void history_free(History *history)
{
    for (size_t i = 0; i < history->responses.count; i++) {
        fairshare_free(history->responses.items[i]);
    }
    ARRAY_FREE(history->responses);
    ARRAY_FREE(history->site.removed_classes);
    overrides_clear(&history->settings);
}
