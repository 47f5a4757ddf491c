#include "client/simulator/history.h"

#include <fairshare/v1/nodes.pb-c.h>

#include "lib/common/name.h"
#include "lib/config/config.h"
#include "lib/engine/commands/classes.h"
#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/settings.h"

/* Jobs from this long before the window are replayed too, to set the fairshare values. */
#define WARM_UP_TIME (90 * SECONDS_PER_DAY)

enum {
    PAGE_SIZE = 10000
};

typedef struct {
    History *history;
    Fairshare *client;
    Span window;
    Trace *trace;
    Engine *engine; /* holds the site's partition and classes, to work out what runs were billed */
    OptionalAmount last_start_time; /* of the runs in the window, if there are any */
    Error *error;
} Reader;

static const JobClass *ensure_class(const Reader *reader, const char *name)
{
    const JobClass *job_class = name_find(&engine_site(reader->engine)->classes.names, name);
    if (job_class != NULL) {
        return job_class;
    }
    ARRAY_PUSH(reader->history->site.removed_classes,
               arena_copy_text(&reader->trace->records, name));
    return job_class_add(reader->engine, name, &(JobClassEdit){0}, reader->error);
}

static RunPeriod period_of(const Fairshare__V1__Job *job, int64_t start_time, Span window)
{
    if (start_time < window.from) {
        return RUN_BEFORE_WINDOW;
    }
    return job->submit_time < window.until ? RUN_IN_WINDOW : RUN_AFTER_WINDOW;
}

/* A last run that did not finish is replayed as cancelled. So it delivers no value, and the
 * engine learns no duration from it. */
static EventKind ending_event_of(const Fairshare__V1__Job *job, size_t index)
{
    if (index + 1 < job->n_runs) {
        return EVENT_REQUEUE;
    }
    return (Outcome)job->runs[index]->outcome == OUTCOME_FINISHED ? EVENT_FINISH : EVENT_CANCEL;
}

/* The billing rate that gives the run the width that it was really billed at. */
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

/* The history has only a job's latest not-before time and work done. The not-before time goes to
 * the first run that started at or after it, and the work done to the last run. So the scheduler
 * learns neither too early. */
static const RunRecord *make_run_record(const Reader *reader, const Fairshare__V1__Job *job,
                                        size_t index, const JobClass *job_class, int64_t ready_time)
{
    Arena *arena = &reader->trace->records;
    /* Clocks differ, so a start may be dated before the submission. */
    int64_t start_time = amount_max(job->runs[index]->start_time, ready_time);
    bool was_deferred = job->not_before > ready_time && job->not_before <= start_time;
    JobEdit request = {
        .job_class = arena_copy_text(arena, job->job_class),
        .priority = amount_given(job->priority),
        .not_before = was_deferred ? amount_given(job->not_before) : (OptionalAmount){0},
        .work_done = amount_given(index + 1 == job->n_runs ? job->work_done : 0),
        .billing_rate = billing_rate_of(job->runs[index], job_class),
    };
    Resources size = recorded_resources(job->size);
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        request.size[i] = amount_given(size.of[i]);
    }
    const Weights *weights = &partition_next(engine_site(reader->engine), NULL)->spec.weights;
    RunRecord *record = arena_new(arena, 1, sizeof(*record));
    *record = (RunRecord){
        .period = period_of(job, start_time, reader->window),
        .earlier_runs = index,
        .ending = ending_event_of(job, index),
        .start_time = start_time,
        .width = billing_width(weights, request.billing_rate, job_class->spec.charge_factor, &size),
        .nodes = job->runs[index]->nodes[0] != '\0'
                     ? arena_copy_text(arena, job->runs[index]->nodes)
                     : "",
        .max_value = job_class->spec.max_value,
        .request = request,
    };
    return record;
}

static void count_run(Reader *reader, const TraceJob *run, const Fairshare__V1__Run *reported)
{
    const RunRecord *record = run->record;
    if (record->period == RUN_BEFORE_WINDOW) {
        reader->history->counts.running_at_opening += trace_job_end_time(run) > reader->window.from;
    } else if (record->period == RUN_IN_WINDOW) {
        reader->history->counts.still_running += (Outcome)reported->outcome == OUTCOME_NONE;
        reader->history->counts.requeued += record->earlier_runs > 0;
        int64_t latest = amount_max(reader->last_start_time.value, record->start_time);
        reader->last_start_time = amount_given(latest);
    }
}

/* The trace takes ownership of the value and the duration of `expected`. */
static void add_runs(Reader *reader, const Fairshare__V1__Job *job, const JobClass *job_class,
                     const JobEdit *expected, JobDetails *details)
{
    TraceJob run = {
        .submit_time = job->submit_time,
        .time_limit = job->time_limit,
        .cores = job->size->cores,
        .user = trace_ensure_user(reader->trace, job->project, job->user),
        .details = details,
        .value = expected->value,
        .duration = expected->duration,
    };
    for (size_t i = 0; i < job->n_runs; i++) {
        run.record = make_run_record(reader, job, i, job_class, run.submit_time);
        run.start_time = run.record->start_time;
        run.run_time = amount_max(job->runs[i]->run_time, 1);
        trace_add_job(reader->trace, run);
        count_run(reader, &run, job->runs[i]);
        run.submit_time = trace_job_end_time(&run);
        run.value = NULL;
        run.duration = NULL;
    }
}

/* The caller frees the result. */
static char *join_with_commas(char *const *items, size_t count)
{
    TextBuffer list = {0};
    text_append(&list, "%s", "");
    for (size_t i = 0; i < count; i++) {
        text_append(&list, "%s%s", i > 0 ? "," : "", items[i]);
    }
    return list.items;
}

/* Whether the partition as it is now could run the job. Sets `*details` if the trace has a
 * machine. */
static bool admit_job(const Reader *reader, const Fairshare__V1__Job *job, JobDetails **details)
{
    Trace *trace = reader->trace;
    Resources size = recorded_resources(job->size);
    if (trace->machine == NULL) {
        Resources capacity =
            partition_configured(partition_next(engine_site(reader->engine), NULL));
        return resources_fit(&size, &capacity);
    }
    Requirements wanted = {.resources = named_amounts_read(job->size->named, job->size->n_named)};
    char *features = NULL;
    const Fairshare__V1__Constraints *constraints = job->constraints;
    if (constraints != NULL) {
        features = join_with_commas(constraints->features, constraints->n_features);
        wanted = (Requirements){wanted.resources, features, constraints->nodes,
                                constraints->excluded_nodes, constraints->exclusive};
    }
    *details = arena_new(&trace->records, 1, sizeof(**details));
    Error unused;
    bool fits = size.of[RESOURCE_CORES] <= trace->cores &&
                machine_admit(trace->machine, NULL, size, &wanted, &(*details)->demand, &unused);
    resource_list_free(&wanted.resources);
    free(features);
    return fits;
}

/* Adds one job to the trace for each run. Call it for the jobs in order of arrival. */
static bool add_job(Reader *reader, const Fairshare__V1__Job *job)
{
    bool is_counted = job->submit_time < reader->window.until &&
                      (job->end_time == 0 || job->end_time >= reader->window.from);
    if (job->n_runs == 0) {
        reader->history->counts.never_started += is_counted;
        return true;
    }
    JobDetails *details = NULL;
    if (!admit_job(reader, job, &details)) {
        reader->history->counts.too_large += is_counted;
        return true;
    }
    const JobClass *job_class = ensure_class(reader, job->job_class);
    JobEdit expected = {0};
    if (job_class == NULL || !job_edit_parse(&expected, job->value, job->duration, reader->error)) {
        free(expected.value);
        free(expected.duration);
        return false;
    }
    add_runs(reader, job, job_class, &expected, details);
    return true;
}

/* Returns the response, which the caller frees; or NULL on failure. */
static void *call_daemon(const Reader *reader, const ProtobufCMessage *request)
{
    ProtobufCMessage *response = NULL;
    reader->history->status = fairshare_call(reader->client, request, &response);
    if (reader->history->status != FAIRSHARE_OK) {
        error_set(reader->error, (ErrorCode)fairshare_error_code(reader->client), "%s",
                  fairshare_error_message(reader->client));
        return NULL;
    }
    return response;
}

/* As call_daemon, but the history owns the response. */
static const void *call_and_keep(const Reader *reader, const ProtobufCMessage *request)
{
    ProtobufCMessage *response = call_daemon(reader, request);
    if (response != NULL) {
        ARRAY_PUSH(reader->history->responses, response);
    }
    return response;
}

static const Fairshare__V1__Partition *fetch_partition(const Reader *reader, const char *name)
{
    Fairshare__V1__ListPartitionsRequest request = FAIRSHARE__V1__LIST_PARTITIONS_REQUEST__INIT;
    const Fairshare__V1__ListPartitionsResponse *list = call_and_keep(reader, &request.base);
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
        error_set(reader->error, ERROR_NOT_FOUND, "unknown partition '%s'", name);
        suggestion_explain(&suggestion, "see fsctl partition list", reader->error);
    } else {
        error_set(reader->error, ERROR_INVALID_ARGUMENT, "the site has %zu partitions; give %s",
                  list->n_partitions, list->n_partitions > 0 ? "--partition" : "a trace");
    }
    return NULL;
}

static bool fetch_site(const Reader *reader, const char *partition)
{
    RecordedSite *site = &reader->history->site;
    site->partition = fetch_partition(reader, partition);
    if (site->partition == NULL) {
        return false;
    }
    Fairshare__V1__ListClassesRequest classes = FAIRSHARE__V1__LIST_CLASSES_REQUEST__INIT;
    Fairshare__V1__GetSharesRequest shares = FAIRSHARE__V1__GET_SHARES_REQUEST__INIT;
    shares.domain = site->partition->domain;
    site->classes = call_and_keep(reader, &classes.base);
    site->shares = site->classes != NULL ? call_and_keep(reader, &shares.base) : NULL;
    return site->shares != NULL;
}

/* Nodes that are draining or down today are replayed as up. */
static bool fetch_nodes(const Reader *reader, NodeTable *table)
{
    Fairshare__V1__ListNodesRequest request = FAIRSHARE__V1__LIST_NODES_REQUEST__INIT;
    request.partition = reader->history->site.partition->name;
    const Fairshare__V1__ListNodesResponse *list = call_and_keep(reader, &request.base);
    for (size_t i = 0; list != NULL && i < list->n_groups; i++) {
        const Fairshare__V1__NodeGroup *group = list->groups[i];
        ResourceSet capacity = resources_message_read(group->capacity);
        char *features = join_with_commas(group->features, group->n_features);
        NodeEdit row = {.names = group->names,
                        .resources = capacity.named,
                        .features = arena_copy_text(&table->arena, features),
                        .weight = amount_given(group->weight)};
        free(features);
        for (Resource resource = RESOURCE_CORES; resource < RESOURCE_NODES; resource++) {
            row.capacity[resource] = amount_given(capacity.size.of[resource]);
        }
        ARRAY_PUSH(table->rows, row);
    }
    return list != NULL &&
           (list->n_groups > 0 ||
            FAIL(reader->error, ERROR_FAILED_PRECONDITION,
                 "partition '%s' has no nodes to replay on; add some", request.partition));
}

/* A daemon that lacks the method has no such resources. */
static bool fetch_cluster_resources(const Reader *reader, ResourceList *pooled)
{
    Fairshare__V1__ListClustersRequest request = FAIRSHARE__V1__LIST_CLUSTERS_REQUEST__INIT;
    const Fairshare__V1__ListClustersResponse *list = call_and_keep(reader, &request.base);
    for (size_t i = 0; list != NULL && i < list->n_clusters; i++) {
        const Fairshare__V1__ClusterResources *cluster = list->clusters[i];
        if (strcmp(cluster->name, reader->history->site.partition->cluster) == 0) {
            *pooled = named_amounts_read(cluster->resources, cluster->n_resources);
        }
    }
    return list != NULL || reader->error->code == ERROR_UNIMPLEMENTED;
}

/* A pool's named resources count as the cluster's, and its GPUs as of one type. */
static bool fetch_machine(const Reader *reader)
{
    RecordedSite *site = &reader->history->site;
    const Fairshare__V1__Partition *partition = site->partition;
    ReplayMachine *machine = &reader->history->machine;
    if (!fetch_cluster_resources(reader, &machine->pooled) ||
        (partition->has_nodes && !fetch_nodes(reader, &machine->nodes))) {
        return false;
    }
    for (size_t i = 0; !partition->has_nodes && i < partition->capacity->n_named; i++) {
        const Fairshare__V1__NamedAmount *named = partition->capacity->named[i];
        resource_list_add(&machine->pooled, named->name,
                          resource_name_is_gpu(named->name) ? 0 : named->amount);
    }
    bool is_needed = partition->has_nodes || machine->pooled.count > 0;
    site->keeps_bills = is_needed || partition->weights->n_named > 0;
    if (!is_needed) {
        return true;
    }
    machine->pool =
        partition->has_nodes ? (Resources){{0}} : recorded_resources(partition->capacity);
    reader->trace->machine = machine;
    return machine_prepare(machine, partition->name, reader->error);
}

static bool apply_setting(const Reader *reader, SettingEdit edit)
{
    return config_edit_site(&reader->history->settings, &edit, reader->error) ||
           FAIL_IN(reader->error, "the daemon's settings");
}

static bool apply_overrides(const Reader *reader, Fairshare__V1__Setting *const *settings,
                            size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!apply_setting(reader, (SettingEdit){settings[i]->key, settings[i]->value})) {
            return false;
        }
    }
    return true;
}

/* A setting that has its default value is left unset, because a default may depend on the
 * policy. */
static bool fetch_site_settings(const Reader *reader)
{
    Fairshare__V1__ListSettingsRequest request = FAIRSHARE__V1__LIST_SETTINGS_REQUEST__INIT;
    const Fairshare__V1__ListSettingsResponse *list = call_and_keep(reader, &request.base);
    for (size_t i = 0; list != NULL && i < list->n_settings; i++) {
        const Fairshare__V1__SettingInfo *setting = list->settings[i];
        if (strcmp(setting->value, setting->default_value) != 0 &&
            !apply_setting(reader, (SettingEdit){setting->key, setting->value})) {
            return false;
        }
    }
    return list != NULL;
}

static bool fetch_partition_settings(const Reader *reader)
{
    const Fairshare__V1__Partition *partition = reader->history->site.partition;
    Fairshare__V1__ListDomainsRequest request = FAIRSHARE__V1__LIST_DOMAINS_REQUEST__INIT;
    const Fairshare__V1__ListDomainsResponse *list = call_and_keep(reader, &request.base);
    for (size_t i = 0; list != NULL && i < list->n_domains; i++) {
        const Fairshare__V1__Domain *domain = list->domains[i];
        if (strcmp(domain->name, partition->domain) == 0 &&
            !apply_overrides(reader, domain->settings, domain->n_settings)) {
            return false;
        }
    }
    return list != NULL && apply_overrides(reader, partition->settings, partition->n_settings);
}

/* A page lists the latest job first, so it is read backwards. */
static bool add_page(Reader *reader, const Fairshare__V1__ListHistoryResponse *page,
                     int64_t submitted_from)
{
    if (reader->window.from < page->archived_until) {
        return FAIL(reader->error, ERROR_FAILED_PRECONDITION,
                    "some jobs have been archived; give --since %s or later",
                    units_format_time(page->archived_until).text);
    }
    for (size_t i = page->n_jobs; i > 0; i--) {
        const Fairshare__V1__Job *job = page->jobs[i - 1];
        if (job->submit_time >= submitted_from && !add_job(reader, job)) {
            return FAIL_IN(reader->error, "job '%s'", job->id);
        }
    }
    return true;
}

/* Adds the jobs that were pending or running in the span, if submitted from `submitted_from` on. */
static bool fetch_jobs(Reader *reader, Span span, int64_t submitted_from)
{
    Fairshare__V1__ListHistoryRequest request = FAIRSHARE__V1__LIST_HISTORY_REQUEST__INIT;
    request.partition = reader->history->site.partition->name;
    request.since = span.from;
    request.until = span.until != TIME_NEVER ? span.until : 0;
    request.page_size = PAGE_SIZE;
    ARRAY(Fairshare__V1__ListHistoryResponse *) pages = {0};
    Fairshare__V1__ListHistoryResponse *page = NULL;
    do {
        page = call_daemon(reader, &request.base);
        if (page != NULL) {
            ARRAY_PUSH(pages, page);
            request.page_token = page->next_page_token;
        }
    } while (page != NULL && text_is_given(page->next_page_token));

    bool is_added = page != NULL;
    for (size_t i = pages.count; i > 0; i--) {
        is_added = is_added && add_page(reader, pages.items[i - 1], submitted_from);
        fairshare_free(&pages.items[i - 1]->base);
    }
    ARRAY_FREE(pages);
    return is_added;
}

static bool fetch_workload(Reader *reader)
{
    Span window = reader->window;
    if (!fetch_jobs(reader, (Span){amount_max(window.from - WARM_UP_TIME, 0), window.until}, 0)) {
        return false;
    }
    if (!reader->last_start_time.given) {
        return FAIL(reader->error, ERROR_NOT_FOUND,
                    "partition '%s' has no job to replay in that time; see fsctl history",
                    reader->history->site.partition->name);
    }
    Span after = {window.until, reader->last_start_time.value + 1};
    return after.until <= after.from || fetch_jobs(reader, after, after.from);
}

bool history_fetch(History *history, Fairshare *client, HistoryQuery query, Trace *trace,
                   Error *error)
{
    Reader reader = {history, client, query.window, trace, .error = error};
    if (!fetch_site(&reader, query.partition) || !fetch_machine(&reader) ||
        !fetch_site_settings(&reader) || !fetch_partition_settings(&reader)) {
        return false;
    }
    trace->cores = history->site.partition->capacity->cores;
    trace->window_start = query.window.from;
    reader.engine = engine_create(0);
    engine_add_defaults(reader.engine);
    bool is_read =
        recorded_site_fill(&history->site, reader.engine, error) && fetch_workload(&reader);
    engine_free(reader.engine);
    return is_read;
}

void history_free(History *history)
{
    for (size_t i = 0; i < history->responses.count; i++) {
        fairshare_free(history->responses.items[i]);
    }
    ARRAY_FREE(history->responses);
    ARRAY_FREE(history->site.removed_classes);
    replay_machine_free(&history->machine);
    overrides_clear(&history->settings);
}
