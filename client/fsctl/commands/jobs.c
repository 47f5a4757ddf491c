/* The commands that show jobs, and those that report their events as a resource manager does.
 *
 * A job's fields appear in three places: JOB_DESCRIPTION has the options, print_job prints them for
 * `job show`, and fill_past_job for `history`. */
#include <inttypes.h>

#include "client/fsctl/commands/options.h"
#include "client/fsctl/output/display.h"
#include "client/import/text_file.h"
#include "lib/engine/model/job.h"

/* ---- job show and history ---- */

static const char *display_outcome(Fairshare__V1__Outcome outcome)
{
    return (Outcome)outcome <= OUTCOME_LOST ? outcome_name((Outcome)outcome) : "?";
}

static void fill_run(Table *table, const void *item)
{
    const Fairshare__V1__Run *run = item;
    table_add_count(table, "RUN", 0, run->run);
    table_add_cell(table, "START", COLUMN_WHOLE | COLUMN_SECONDARY,
                   units_format_time(run->start_time).text);
    table_add_cell(table, "END", COLUMN_IF_USED | COLUMN_OPTIONAL,
                   display_time(run->end_time).text);
    table_add_number(table, "RAN", 0, units_format_duration(run->run_time));
    table_add_cell(table, "WIDTH", COLUMN_RIGHT | COLUMN_OPTIONAL, run->exact_width);
    table_add_core_hours(table, "CORE-HOURS", 0, run->usage);
    table_add_core_hours(table, "REFUNDED", COLUMN_IF_USED | COLUMN_SECONDARY, run->refunded);
    table_add_cell(table, "OUTCOME", COLUMN_IF_USED, display_outcome(run->outcome));
    table_add_cell(table, "ON", COLUMN_IF_USED, run->nodes);
    table_add_named_amounts(table, "HELD", COLUMN_IF_USED | COLUMN_SECONDARY,
                            run->held != NULL ? run->held->named : NULL,
                            run->held != NULL ? run->held->n_named : 0);
}

/* Prints nothing if the job has left the queue in the meantime. */
static void print_queue_position(const Session *session, const Fairshare__V1__Job *job)
{
    Fairshare__V1__ListQueueRequest request = FAIRSHARE__V1__LIST_QUEUE_REQUEST__INIT;
    request.partition = job->partition;
    request.id = job->id;
    ProtobufCMessage *reply = NULL;
    fairshare_call(session->client, &request.base, &reply);
    const Fairshare__V1__ListQueueResponse *page = (const void *)reply;
    if (page != NULL && page->n_jobs > 0) {
        const Fairshare__V1__QueuedJob *queued = page->jobs[0];
        print_field("Place", units_format("%s of %s", units_format_count(queued->position).text,
                                          units_format_count(page->pending_jobs).text)
                                 .text);
        print_field("Action", display_action(queued->action));
        print_field("Start", display_time(queued->start_time).text);
        TextBuffer nodes = display_placement(queued);
        print_field("Planned on", nodes.items);
        ARRAY_FREE(nodes);
        print_field("Reason", queued->reason_text);
        print_field("Net value",
                    queued->appraised ? display_job_value(queued->net_lost_value).text : "");
        print_field("Allocation", queued->exhausted ? "exhausted" : "");
    }
    fairshare_free(reply);
}

static int64_t total_refunded(const Fairshare__V1__Job *job)
{
    int64_t refunded = 0;
    for (size_t i = 0; i < job->n_runs; i++) {
        refunded = amount_add(refunded, job->runs[i]->refunded);
    }
    return refunded;
}

static void print_size(const Fairshare__V1__Resources *size)
{
    print_field("Cores", display_count(size->cores).text);
    print_field("GPUs", display_count(size->gpus).text);
    print_field("Memory", display_memory(size->memory_mib).text);
    print_field("Nodes", display_count(size->nodes).text);
    TextBuffer named = {0};
    display_named_amounts(size->named, size->n_named, &named);
    print_field("Resources", named.items);
    ARRAY_FREE(named);
}

static void print_constraints(const Fairshare__V1__Constraints *constraints)
{
    TextBuffer features = {0};
    for (size_t i = 0; i < constraints->n_features; i++) {
        text_append(&features, "%s%s", i > 0 ? "," : "", constraints->features[i]);
    }
    print_field("Features", features.items);
    ARRAY_FREE(features);
    print_field("Exclusive", constraints->exclusive ? "yes" : "");
    print_field("Only on", constraints->nodes);
    print_field("Not on", constraints->excluded_nodes);
}

static void print_job(const Session *session, UNUSED const Arguments *arguments,
                      const void *response)
{
    const Fairshare__V1__Job *job = ((const Fairshare__V1__GetJobResponse *)response)->job;
    print_field("Job", job->id);
    print_field("State", display_job_state(job->state));
    print_field("Held", job->held ? "yes" : "");
    if (job->state == FAIRSHARE__V1__JOB_STATE__JOB_STATE_PENDING) {
        print_queue_position(session, job);
    }
    if (job->manager_wait != NULL) {
        print_field("Waits for", job->manager_wait->reason);
        print_field("Expected", display_time(job->manager_wait->expected_start_time).text);
    }
    if (job->expedite != NULL) {
        print_field("Expedited", units_format_time(job->expedite->time).text);
        print_field("By", job->expedite->author);
        print_field("Because", job->expedite->reason);
    }
    print_field("Project", job->project);
    print_field("User", job->user);
    print_field("Cluster", display_unless_default(job->cluster));
    print_field("Partition", job->partition);
    print_field("Class", display_unless_default(job->job_class));
    print_size(job->size);
    if (job->constraints != NULL) {
        print_constraints(job->constraints);
    }
    print_field("Time limit", display_duration(job->time_limit).text);
    print_field("Priority", units_format("%d", job->priority).text);
    print_field("Value", job->value);
    print_field("Duration", job->duration);
    print_field("Work done", display_duration(job->work_done).text);
    print_field("Submitted", units_format_time(job->submit_time).text);
    print_field("Not before", display_time(job->not_before).text);
    print_field("Ended", display_time(job->end_time).text);
    print_field("Core-hours", job->n_runs > 0 ? units_format_core_hours(job->usage).text : "");
    print_field("Refunded", display_core_hours(total_refunded(job)).text);
    fputs(job->n_runs > 0 ? "\n" : "", stdout);
    table_print(table_add_rows(table_create(), job->runs, job->n_runs, fill_run));
}

static void fill_past_job(Table *table, const void *item)
{
    const Fairshare__V1__Job *job = item;
    int64_t run_time = 0;
    for (size_t i = 0; i < job->n_runs; i++) {
        run_time += job->runs[i]->run_time;
    }
    bool has_run = job->n_runs > 0;
    int64_t wait = has_run ? job->runs[0]->start_time - job->submit_time : 0;
    table_add_cell(table, "ID", COLUMN_WHOLE, job->id);
    table_add_cell(table, "PROJECT", COLUMN_SECONDARY, job->project);
    table_add_cell(table, "USER", 0, job->user);
    table_add_cell(table, "STATE", COLUMN_WHOLE, display_job_state(job->state));
    table_add_cell(table, "SUBMITTED", COLUMN_WHOLE | COLUMN_OPTIONAL,
                   units_format_time(job->submit_time).text);
    table_add_size(table, job->size);
    table_add_cell(table, "RAN", COLUMN_RIGHT | COLUMN_SECONDARY,
                   has_run ? units_format_rough_duration(run_time).text : "");
    table_add_cell(table, "CORE-HOURS", COLUMN_RIGHT,
                   has_run ? units_format_core_hours(job->usage).text : "");
    table_add_cell(table, "WAITED", COLUMN_RIGHT | COLUMN_OPTIONAL,
                   has_run ? units_format_rough_duration(wait).text : "");
    table_add_cell(table, "PARTITION", COLUMN_OPTIONAL, job->partition);
    table_add_cell(table, "ON", COLUMN_IF_USED | COLUMN_OPTIONAL,
                   has_run ? job->runs[job->n_runs - 1]->nodes : "");
    table_add_cell(table, "CLASS", COLUMN_IF_USED | COLUMN_OPTIONAL,
                   display_unless_default(job->job_class));
}

static void print_history_ending(const void *response, int64_t shown, bool is_at_limit)
{
    const Fairshare__V1__ListHistoryResponse *page = response;
    if (shown > 0 && is_at_limit && text_is_given(page->next_page_token)) {
        puts("\nThere are earlier jobs; give --limit N or --all");
    }
    if (page->archived_until != 0 && !text_is_given(page->next_page_token)) {
        printf("\nJobs that ended before %s may have been archived\n",
               units_format_time(page->archived_until).text);
    }
}

/* ---- job submit --dry-run ---- */

static void print_balance_change(const Fairshare__V1__GetPreviewResponse *preview)
{
    const Fairshare__V1__Balance *balance = preview->balance;
    TextBuffer text = {0};
    text_append(&text, "The balance of %s would go from %s to %s core-hours", balance->project,
                units_format_core_hours(balance->balance).text,
                units_format_core_hours(preview->balance_after).text);
    int64_t committed = amount_add(balance->running, balance->pending);
    if (committed > 0) {
        text_append(&text, ", and its other jobs may take %s more",
                    units_format_core_hours(committed).text);
    }
    text_append(&text, ".");
    if (balance->balance <= 0) {
        text_append(&text,
                    balance->expired ? " Its award has expired." : " It is used up already.");
    } else if (preview->balance_after <= committed) {
        text_append(&text, " That would use it up.");
    }
    paragraph_print(&text, 0);
}

static void print_rank_change(const Fairshare__V1__Rank *before, const Fairshare__V1__Rank *after)
{
    const Fairshare__V1__Standing *node = before->standing;
    Sentence who = text_is_given(node->user)
                       ? sentence_format("Within %s, user %s", node->project, node->user)
                       : sentence_format("Project %s", node->project);
    if (after->rank == before->rank) {
        print_paragraph(0, "%s would stay at rank %d of %d.", who.text, before->rank,
                        before->siblings);
    } else {
        print_paragraph(0, "%s would go from rank %d to %d of %d.", who.text, before->rank,
                        after->rank, before->siblings);
    }
}

static void print_preview(const void *response)
{
    const Fairshare__V1__GetPreviewResponse *preview = response;
    print_paragraph(
        0,
        "Project %s would be charged %s%s core-hours at the start, for a time limit of %s. "
        "What the job leaves unused comes back.",
        preview->explanation->job->project, preview->charge_is_upper_bound ? "at most " : "",
        units_format_core_hours(preview->charge).text,
        units_format_duration(preview->explanation->job->time_limit).text);
    if (preview->balance != NULL) {
        print_balance_change(preview);
    }
    for (size_t i = 0; i < preview->n_ranks_before && i < preview->n_ranks_after; i++) {
        if (preview->ranks_before[i]->siblings > 1) {
            print_rank_change(preview->ranks_before[i], preview->ranks_after[i]);
        }
    }
    putchar('\n');
    print_explanation(preview->explanation);
}

static bool run_preview(Session *session, const Arguments *arguments, Error *error)
{
    json_t *submit = json_object_get(json_object_get(arguments->json, "event"), "submit");
    json_t *json = json_pack("{sOsO*}", "submit", submit, "cluster",
                             json_object_get(arguments->json, "cluster"));
    const void *request = session_make_request(session, REQUEST(get_preview), json, error);
    const void *preview = request != NULL ? session_call(session, request, error) : NULL;
    json_decref(json);
    if (preview != NULL) {
        command_print(session, arguments, preview);
    }
    return preview != NULL;
}

/* ---- job submit, and the other events ---- */

enum {
    REPORT_FILE_MIB_MAX = 16
};

static bool send_events(Session *session, const Fairshare__V1__ReportEventsRequest *request,
                        Error *error)
{
    const Fairshare__V1__ReportEventsResponse *response = session_call(session, request, error);
    if (response == NULL) {
        return false;
    }
    session_print_json(session, response);
    for (size_t i = 0; i < response->n_results && i < request->n_events; i++) {
        const Fairshare__V1__EventResult *result = response->results[i];
        if (result->error != NULL) {
            fflush(stdout);
            fprintf(stderr, "fsctl: %s%s\n",
                    request->n_events > 1 ? units_format("events[%zu]: ", i).text : "",
                    result->error->message);
            session->status = EXIT_REFUSED;
        } else if (!session->prints_json) {
            printf("Job %s is %s%s\n", request->events[i]->id, display_job_state(result->state),
                   result->changed ? "" : " (no change)");
            print_warning(result->warning);
        }
    }
    return true;
}

/* The command's verb is the kind of the event. */
static bool run_event(Session *session, Arguments *arguments, Error *error)
{
    json_t *event = json_object_get(arguments->json, "event");
    const char *kind = command_verb(arguments->command);
    if (json_object_get(event, kind) == NULL) {
        json_object_set_new(event, kind, json_object());
    }
    json_object_set_new(arguments->json, "events", json_pack("[O]", event));
    json_object_del(arguments->json, "event");

    const void *request = command_make_request(session, arguments, error);
    return request != NULL && send_events(session, request, error);
}

/* `--waits-for none` stands for the empty text with which the API ends a wait. */
static void translate_end_of_wait(json_t *submit_or_change)
{
    json_t *reason = json_object_get(json_object_get(submit_or_change, "manager_wait"), "reason");
    if (reason != NULL && strcmp(json_string_value(reason), "none") == 0) {
        json_string_set(reason, "");
    }
}

static bool run_change(Session *session, Arguments *arguments, Error *error)
{
    json_t *change = json_object_get(json_object_get(arguments->json, "event"), "change");
    json_t *constraints = json_object_get(change, "constraints");
    if (json_object_del(constraints, "no_exclusive") == 0) {
        if (json_object_get(constraints, "exclusive") != NULL) {
            return FAIL_USAGE(session, error, "give --exclusive or --no-exclusive, not both");
        }
        json_object_set_new(constraints, "exclusive", json_false());
    }
    translate_end_of_wait(change);
    return run_event(session, arguments, error);
}

static bool run_submit(Session *session, Arguments *arguments, Error *error)
{
    translate_end_of_wait(json_object_get(json_object_get(arguments->json, "event"), "submit"));
    return session->is_dry_run ? run_preview(session, arguments, error)
                               : run_event(session, arguments, error);
}

static json_t *read_json_file(const char *path, Error *error)
{
    char *text = text_file_read(path, REPORT_FILE_MIB_MAX, error);
    if (text == NULL) {
        return NULL;
    }
    json_error_t fault;
    json_t *json = json_loads(text, JSON_REJECT_DUPLICATES, &fault);
    if (json == NULL) {
        error_set(error, ERROR_INVALID_ARGUMENT, "line %d: %s; the file must be JSON in UTF-8",
                  fault.line, fault.text);
    }
    free(text);
    return json;
}

static bool run_report(Session *session, Arguments *arguments, Error *error)
{
    const char *path = arguments_take_path(arguments, "file");
    json_t *json = read_json_file(path, error);
    const void *request =
        json != NULL ? message_from_json(session->arena, REQUEST(report_events), json, error)
                     : NULL;
    bool is_done =
        request != NULL ? send_events(session, request, error) : FAIL_IN(error, "%s", path);
    json_decref(json);
    return is_done;
}

static const Parameter job_id[] = {
    JOB_ID("event.id", REQUIRED),
    {0},
};

static const Parameter event_options[] = {
    {"--at TIME", VALUE_TIME_ABOVE_ZERO, "event.time", QUALIFIER, "When it happened, if not now."},
    CLUSTER_OPTION,
    {"--submit-time TIME", VALUE_TIME_ABOVE_ZERO, "event.submit_time", QUALIFIER,
     "When the job was submitted, to tell apart jobs with one id."},
    {"--raw-id ID", VALUE_TEXT, "event.raw_id", QUALIFIER,
     "The job's other id, such as an array task's JobIDRaw."},
    {"--run N", VALUE_COUNT, "event.run", QUALIFIER,
     "The run, from 1 and one more after each requeue; else the current one."},
    {0},
};

/* The options that job submit and job change share. `kind` is "submit" or "change". */
#define JOB_DESCRIPTION(kind)                                                                      \
    {"--time LIMIT", VALUE_DURATION, "event." kind ".time_limit", OPTIONAL,                        \
     "The time limit. None, or 0, is the longest that the class and partition allow, or a year."}, \
        {"--gpus N", VALUE_COUNT, "event." kind ".size.gpus", OPTIONAL, "GPUs."},                  \
        {"--memory SIZE", VALUE_MEMORY, "event." kind ".size.memory_mib", OPTIONAL,                \
         "Memory in all, such as 64G."},                                                           \
        {"--nodes N", VALUE_COUNT, "event." kind ".size.nodes", OPTIONAL,                          \
         "The number of nodes, over which the totals are divided. In a pool, whole nodes."},       \
        RESOURCE_OPTION("event." kind ".size.named",                                               \
                        "A named resource in all, such as gpu:a100=2, gpu:a100|h100=2 or "         \
                        "license:matlab. In a change, 0 removes it."),                             \
        FEATURE_OPTION("event." kind ".constraints.features",                                      \
                       "A feature that its nodes need, or alternatives such as amd|intel. none "   \
                       "clears the list."),                                                        \
        {"--exclusive", VALUE_NONE, "event." kind ".constraints.exclusive", OPTIONAL,              \
         "Hold each of its nodes whole, and pay for it whole."},                                   \
        {"--nodelist NAMES", VALUE_HOST_LIST, "event." kind ".constraints.nodes", OPTIONAL,        \
         "Use no other nodes than these, such as c[1-4],g1. none clears the list."},               \
        {"--exclude NAMES", VALUE_HOST_LIST, "event." kind ".constraints.excluded_nodes",          \
         OPTIONAL, "Avoid these nodes. none clears the list."},                                    \
        {"--waits-for TEXT", VALUE_TEXT, "event." kind ".manager_wait.reason", OPTIONAL,           \
         "A cause of the resource manager's own, which blocks the job until it starts; or none."}, \
        {"--expected-start TIME", VALUE_TIME, "event." kind ".manager_wait.expected_start_time",   \
         OPTIONAL, "With --waits-for: when the resource manager expects the start."},              \
        {"--partition NAME", VALUE_TEXT, "event." kind ".partition", OPTIONAL, "The partition."},  \
        {"--class NAME", VALUE_TEXT, "event." kind ".job_class", OPTIONAL, "The class."},          \
        {"--priority N", VALUE_INTEGER, "event." kind ".priority", OPTIONAL,                       \
         "From 0 to 255, larger first among a user's jobs; at first 127."},                        \
        {"--value CURVE", VALUE_TEXT, "event." kind ".value", OPTIONAL,                            \
         "What its result is worth, by its age at completion: points such as 0:80,2h:80,3h:0, "    \
         "or deadline:AGE, soft-deadline:FROM,UNTIL or late-penalty:AGE. Put WEIGHT* before "      \
         "a curve, and + between several. none is llv.default_value."},                            \
        {"--duration DISTRIBUTION", VALUE_TEXT, "event." kind ".duration", OPTIONAL,               \
         "How long it will run: fixed:TIME, histogram:TIME=WEIGHT,..., uniform:LEAST,MOST, "       \
         "normal:MEAN,DEVIATION, lognormal:MEDIAN,SIGMA, exponential:MEAN or none."},              \
        {"--billing-rate R", VALUE_FRACTION_OR_NONE, "event." kind ".billing_rate", OPTIONAL,      \
         "What the resource manager bills it for each second, in place of its cores."},            \
        {"--work-done LENGTH", VALUE_DURATION, "event." kind ".work_done", OPTIONAL,               \
         "How much of that it need not run again, as after a checkpoint."},                        \
    {                                                                                              \
        "--not-before TIME", VALUE_TIME, "event." kind ".not_before", OPTIONAL,                    \
            "The job is blocked until then; 0 for no such time."                                   \
    }

#define EVENT_COMMAND(kind, what, example_lines)                                                   \
    {                                                                                              \
        .name = "job " kind, .summary = (what), .examples = (example_lines),                       \
        .parameters = {job_id, event_options}, .request = REQUEST(report_events),                  \
        .run = run_event,                                                                          \
    }

/* ---- sync begin and sync end ---- */

static void print_sync_begun(const void *response)
{
    const Fairshare__V1__BeginSyncResponse *sync = response;
    printf("Began sync %" PRId64 "; the cluster was %s%s\n", sync->sync_id,
           sync->heard_time != 0 ? "last heard from at " : "never heard from",
           display_time(sync->heard_time).text);
}

static void print_sync_ended(const void *response)
{
    const Fairshare__V1__EndSyncResponse *sync = response;
    printf("Ended the sync, and closed %s as lost\n",
           display_quantity(sync->lost_jobs, "job").text);
    for (size_t i = 0; i < sync->n_lost_ids; i++) {
        puts(sync->lost_ids[i]);
    }
}

const Command history_commands[] = {
    {
        .name = "job show",
        .summary = "Show one job, live or ended, with its runs.",
        .examples = "fsctl job show 101\n",
        .parameters = {PARAMETERS(JOB_ID("id", REQUIRED), CLUSTER_OPTION,
                                  {"--submit-time TIME", VALUE_TIME_ABOVE_ZERO, "submit_time",
                                   OPTIONAL, "For an earlier job with this id."})},
        .request = REQUEST(get_job),
        .print_in_context = print_job,
    },
    {
        .name = "history",
        .summary = "List jobs past and present, the latest first.",
        .examples = "fsctl history\n"
                    "fsctl history --project physics --since 2026-07-01 --all\n"
                    "fsctl --json history --state lost\n",
        .parameters =
            {PARAMETERS(
                 {"--project P", VALUE_TEXT, "project", OPTIONAL,
                  "Only jobs in or beneath this project."},
                 {"--user U", VALUE_TEXT, "user", OPTIONAL, "Only this user's jobs."},
                 {"--state STATE", VALUE_JOB_STATE, "state", OPTIONAL,
                  "Only pending, running, suspended, finished, cancelled, lost or requeued jobs."},
                 {"--since TIME", VALUE_TIME, "since", OPTIONAL,
                  "Only jobs that had not ended before then."},
                 {"--until TIME", VALUE_TIME_ABOVE_ZERO, "until", OPTIONAL,
                  "Only jobs submitted before then."},
                 {"--id ID", VALUE_TEXT, "id", OPTIONAL, "Only jobs with this id."},
                 {"--cluster NAME", VALUE_TEXT, "cluster", OPTIONAL, "Only this cluster's jobs."},
                 {"--partition NAME", VALUE_TEXT, "partition", OPTIONAL,
                  "Only this partition's jobs."},
                 {"--class NAME", VALUE_TEXT, "job_class", OPTIONAL, "Only this class's jobs."}),
             LIMIT_PARAMETERS},
        .request = REQUEST(list_history),
        .list = {"jobs", fill_past_job, "No jobs match", .print_ending = print_history_ending},
    },
    {0},
};

const Command event_commands[] = {
    {
        .name = "job submit",
        .summary = "Report a new job.",
        .details = "It is safe to repeat. So are the other events, if they give --run once a job "
                   "has been requeued. With --dry-run, which anybody may give, it only shows the "
                   "charge, its effect on balance and rank, and the expected start. The ID may "
                   "then be left out, and so may your own name and your only project.",
        .examples = "fsctl job submit 101 --project physics --user ada --cores 64 --time 90m\n"
                    "fsctl job submit 102 --project physics --user ada --cores 8 --gpus 1 --held\n"
                    "fsctl job submit 103 --project physics --user ada --cores 8 --time 2h "
                    "--value '100*deadline:6h' --duration uniform:30m,90m\n"
                    "fsctl job submit --dry-run --user ada --cores 32 --time 4h\n",
        .parameters = {PARAMETERS(JOB_ID("event.id", REQUIRED_UNLESS_DRY_RUN),
                                  {"--project P", VALUE_TEXT, "event.submit.project",
                                   REQUIRED_UNLESS_DRY_RUN, "The project to charge."},
                                  {"--user U", VALUE_TEXT, "event.submit.user",
                                   REQUIRED_UNLESS_DRY_RUN, "A member of that project."},
                                  {"--cores N", VALUE_COUNT, "event.submit.size.cores", REQUIRED,
                                   "Cores."},
                                  JOB_DESCRIPTION("submit"),
                                  {"--held", VALUE_NONE, "event.submit.held", OPTIONAL,
                                   "The job is blocked until released."},
                                  DRY_RUN_OPTION),
                       event_options},
        .request = REQUEST(report_events),
        .run = run_submit,
        .print = print_preview,
    },
    {
        .name = "job start",
        .summary = "Report a start, which charges the whole time limit.",
        .details = "A repeat that names other nodes moves the run there, and corrects its bill, "
                   "unless job change has moved or resized it since.",
        .examples = "fsctl job start 101\n",
        .parameters = {job_id,
                       PARAMETERS(
                           {"--on NAMES", VALUE_HOST_LIST, "event.start.nodes", OPTIONAL,
                            "The nodes that it runs on, such as c[1-4]; else those of the plan."},
                           {"--backfilled", VALUE_NONE, "event.start.backfilled", OPTIONAL,
                            "It starts ahead of its turn, as the status page will show."},
                           {"--billing-rate R", VALUE_FRACTION, "event.start.billing_rate",
                            OPTIONAL, "What the resource manager bills this run for each second."},
                           {"--usage-factor F", VALUE_FRACTION, "event.start.usage_factor",
                            OPTIONAL, "The resource manager's factor for this run."}),
                       event_options},
        .request = REQUEST(report_events),
        .run = run_event,
    },
    EVENT_COMMAND("finish", "Report an end, which returns the unused charge.",
                  "fsctl job finish 101\n"
                  "fsctl job finish 101 --at 2026-07-01T08:30:00Z\n"),
    EVENT_COMMAND("cancel", "Report that a pending or running job was cancelled.",
                  "fsctl job cancel 102\n"),
    EVENT_COMMAND("hold", "Block a job until it is released.", "fsctl job hold 101\n"),
    EVENT_COMMAND("release", "Lift a hold.", "fsctl job release 101\n"),
    EVENT_COMMAND("suspend", "Report a pause, which frees the job's cores.",
                  "fsctl job suspend 101\n"),
    EVENT_COMMAND("resume", "Report that a suspended job runs again.", "fsctl job resume 101\n"),
    EVENT_COMMAND("requeue", "Report that a run ended and the job waits again.",
                  "fsctl job requeue 101 --run 1\n"),
    {
        .name = "job change",
        .summary = "Change a job's limit, size, class, priority or value.",
        .details = "A running job is charged or returned the difference in its limit, and keeps "
                   "the width that it started with.",
        .examples = "fsctl job change 101 --time 3h\n"
                    "fsctl job change 102 --priority 200 --cores 16\n",
        .parameters =
            {job_id,
             PARAMETERS({"--cores N", VALUE_COUNT, "event.change.size.cores", OPTIONAL, "Cores."},
                        JOB_DESCRIPTION("change"),
                        {"--no-exclusive", VALUE_NONE, "event.change.constraints.no_exclusive",
                         OPTIONAL, "Share its nodes again."},
                        {"--on NAMES", VALUE_HOST_LIST, "event.change.nodes", OPTIONAL,
                         "For a running job: the nodes that it now runs on."}),
             event_options},
        .needs_an_option = true,
        .request = REQUEST(report_events),
        .run = run_change,
    },
    {
        .name = "job report",
        .summary = "Report a batch of events from a JSON file.",
        .details = "The file is a ReportEventsRequest of up to 10,000 events. Each has its own "
                   "result, and the exit status is 1 if any was refused. A batch of none tells the "
                   "daemon that the cluster is alive.",
        .examples =
            "fsctl job report events.json\n"
            "echo '{\"events\": [{\"id\": \"101\", \"start\": {}}]}' | fsctl job report -\n",
        .parameters = {PARAMETERS(
            {"FILE", VALUE_PATH, "file", REQUIRED, "The file, or - for standard input."})},
        .request = REQUEST(report_events),
        .run = run_report,
    },
    {
        .name = "sync begin",
        .summary = "Begin a sync, for a resource manager that was away.",
        .details = "Then name every job that the cluster has, by any event, and end the sync. One "
                   "that is not ended closes nothing.",
        .examples = "fsctl sync begin\n",
        .parameters = {PARAMETERS(CLUSTER_OPTION)},
        .request = REQUEST(begin_sync),
        .print = print_sync_begun,
    },
    {
        .name = "sync end",
        .summary = "End a sync, and close the jobs that it did not name.",
        .details = "They are closed as lost, at the time when the cluster was last heard from. "
                   "Reporting a true end later corrects the usage.",
        .examples = "fsctl sync end 1\n",
        .parameters = {PARAMETERS(
            {"SYNC", VALUE_COUNT, "sync_id", REQUIRED, "The number that sync begin gave."},
            CLUSTER_OPTION)},
        .request = REQUEST(end_sync),
        .print = print_sync_ended,
    },
    {0},
};
