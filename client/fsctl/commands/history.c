/* job show and history. */
#include "client/fsctl/commands/options.h"
#include "client/fsctl/pages.h"
#include "client/output/display.h"
#include "lib/engine/model/job_terms.h"

static const char *display_outcome(Fairshare__V1__Outcome outcome)
{
    return (Outcome)outcome <= OUTCOME_LOST ? outcome_name((Outcome)outcome) : "?";
}

static void print_runs(const Fairshare__V1__Job *job)
{
    static const Column columns[] = {
        {"RUN", COLUMN_RIGHT},
        {"START", COLUMN_WHOLE | COLUMN_SECONDARY},
        {"END", COLUMN_IF_USED | COLUMN_OPTIONAL},
        {"RAN", COLUMN_RIGHT},
        {"WIDTH", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"CORE-HOURS", COLUMN_RIGHT},
        {"REFUNDED", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_SECONDARY},
        {"OUTCOME", COLUMN_IF_USED},
    };
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < job->n_runs; i++) {
        const Fairshare__V1__Run *run = job->runs[i];
        table_add_row(&table, 0);
        table_add_cell(&table, units_format_count(run->run).text);
        table_add_cell(&table, units_format_time(run->start_time).text);
        table_add_cell(&table, display_time(run->end_time).text);
        table_add_cell(&table, units_format_duration(run->run_time).text);
        table_add_cell(&table, run->exact_width);
        table_add_cell(&table, units_format_core_hours(run->usage).text);
        table_add_cell(&table, display_core_hours(run->refunded).text);
        table_add_cell(&table, display_outcome(run->outcome));
    }
    fputs(job->n_runs > 0 ? "\n" : "", stdout);
    table_print(&table);
}

/* Says nothing if the job has left the queue meanwhile. */
static void print_place(const Session *session, const Fairshare__V1__Job *job)
{
    Fairshare__V1__ListQueueRequest request = FAIRSHARE__V1__LIST_QUEUE_REQUEST__INIT;
    request.partition = job->partition;
    request.id = job->id;
    ProtobufCMessage *reply = NULL;
    fairshare_call(session->client, &request.base, &reply);
    const Fairshare__V1__ListQueueResponse *page = (const void *)reply;
    if (page != NULL && page->n_jobs > 0) {
        const Fairshare__V1__QueuedJob *queued = page->jobs[0];
        print_fact("Place", units_format("%s of %s", units_format_count(queued->position).text,
                                         units_format_count(page->pending_jobs).text)
                                .text);
        print_fact("Action", display_action(queued->action));
        print_fact("Start", display_time(queued->start_time).text);
        print_fact("Reason", queued->reason_text);
        print_fact("Net value",
                   queued->appraised ? display_job_value(queued->net_lost_value).text : "");
        print_fact("Allocation", queued->exhausted ? "exhausted" : "");
    }
    fairshare_free(reply);
}

static int64_t refunded_of(const Fairshare__V1__Job *job)
{
    int64_t refunded = 0;
    for (size_t i = 0; i < job->n_runs; i++) {
        refunded = amount_add(refunded, job->runs[i]->refunded);
    }
    return refunded;
}

static void print_job(const Session *session, const void *response)
{
    const Fairshare__V1__Job *job = ((const Fairshare__V1__GetJobResponse *)response)->job;
    print_fact("Job", job->id);
    print_fact("State", display_job_state(job->state));
    print_fact("Held", job->held ? "yes" : "");
    if (job->state == FAIRSHARE__V1__JOB_STATE__JOB_STATE_PENDING) {
        print_place(session, job);
    }
    if (job->expedite != NULL) {
        print_fact("Expedited", units_format_time(job->expedite->time).text);
        print_fact("By", job->expedite->author);
        print_fact("Because", job->expedite->reason);
    }
    print_fact("Project", job->project);
    print_fact("User", job->user);
    print_fact("Cluster", display_unless_default(job->cluster));
    print_fact("Partition", job->partition);
    print_fact("Class", display_unless_default(job->job_class));
    print_fact("Cores", display_count(job->size->cores).text);
    print_fact("GPUs", display_count(job->size->gpus).text);
    print_fact("Memory", display_memory(job->size->memory_mib).text);
    print_fact("Nodes", display_count(job->size->nodes).text);
    print_fact("Time limit", display_duration(job->time_limit).text);
    print_fact("Priority", units_format("%d", job->priority).text);
    print_fact("Value", job->value);
    print_fact("Duration", job->duration);
    print_fact("Work done", display_duration(job->work_done).text);
    print_fact("Submitted", units_format_time(job->submit_time).text);
    print_fact("Not before", display_time(job->not_before).text);
    print_fact("Ended", display_time(job->end_time).text);
    print_fact("Core-hours", job->n_runs > 0 ? units_format_core_hours(job->usage).text : "");
    print_fact("Refunded", display_core_hours(refunded_of(job)).text);
    print_runs(job);
}

static void add_row(Table *table, const Fairshare__V1__Job *job)
{
    int64_t run_time = 0;
    for (size_t i = 0; i < job->n_runs; i++) {
        run_time += job->runs[i]->run_time;
    }
    bool has_run = job->n_runs > 0;
    table_add_row(table, 0);
    table_add_cell(table, job->id);
    table_add_cell(table, job->project);
    table_add_cell(table, job->user);
    table_add_cell(table, display_job_state(job->state));
    table_add_cell(table, units_format_time(job->submit_time).text);
    table_add_size(table, job->size);
    table_add_cell(table, has_run ? units_format_rough_duration(run_time).text : "");
    table_add_cell(table, has_run ? units_format_core_hours(job->usage).text : "");
    table_add_cell(
        table, has_run
                   ? units_format_rough_duration(job->runs[0]->start_time - job->submit_time).text
                   : "");
    table_add_cell(table, job->partition);
    table_add_cell(table, display_unless_default(job->job_class));
}

static void add_page(Table *table, const void *response)
{
    const Fairshare__V1__ListHistoryResponse *page = response;
    for (size_t i = 0; i < page->n_jobs; i++) {
        add_row(table, page->jobs[i]);
    }
}

static void print_ending(const void *response, int64_t shown, bool is_at_limit)
{
    const Fairshare__V1__ListHistoryResponse *page = response;
    if (shown == 0) {
        puts("No jobs match");
    } else if (is_at_limit && text_is_given(page->next_page_token)) {
        puts("\nThere are earlier jobs; give --limit N or --all");
    }
    if (page->archived_until != 0 && !text_is_given(page->next_page_token)) {
        printf("\nJobs that ended before %s may have been archived\n",
               units_format_time(page->archived_until).text);
    }
}

static ExitStatus run_history(Session *session, const Command *command, Arguments *arguments)
{
    static const Column columns[] = {
        {"ID", COLUMN_WHOLE},
        {"PROJECT", COLUMN_SECONDARY},
        {"USER", 0},
        {"STATE", COLUMN_WHOLE},
        {"SUBMITTED", COLUMN_WHOLE | COLUMN_OPTIONAL},
        SIZE_COLUMNS,
        {"RAN", COLUMN_RIGHT | COLUMN_SECONDARY},
        {"CORE-HOURS", COLUMN_RIGHT},
        {"WAITED", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"PARTITION", COLUMN_OPTIONAL},
        {"CLASS", COLUMN_IF_USED | COLUMN_OPTIONAL},
    };
    static const Listing listing = {columns, COUNT_OF(columns), add_page, print_ending,
                                    .field = "jobs"};
    return pages_print(session, command, arguments, &listing);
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
        .print = print_job,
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
        .run = run_history,
    },
    {0},
};
