#include "client/compare/history.h"

#include "lib/common/suggestion.h"
#include "lib/engine.h"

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
