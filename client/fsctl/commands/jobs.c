/* The commands that report job events. */
#include "client/fsctl/commands/options.h"
#include "client/fsctl/commands/preview.h"
#include "client/import/text_file.h"
#include "client/output/display.h"

enum {
    REPORT_FILE_MIB_MAX = 16
};

static void print_result(const char *id, const Fairshare__V1__EventResult *result)
{
    printf("Job %s is %s%s\n", id, display_job_state(result->state),
           result->changed ? "" : " (no change)");
    print_warning(result->warning);
}

static ExitStatus send_events(const Session *session,
                              const Fairshare__V1__ReportEventsRequest *request)
{
    ProtobufCMessage *reply = NULL;
    ExitStatus status = session_exchange(session, &request->base, &reply);
    if (status != EXIT_DONE) {
        return status;
    }
    session_print(session, reply, NULL);
    const Fairshare__V1__ReportEventsResponse *response = (const void *)reply;
    for (size_t i = 0; i < response->n_results && i < request->n_events; i++) {
        const Fairshare__V1__EventResult *result = response->results[i];
        if (result->error != NULL) {
            fflush(stdout);
            fprintf(stderr, "fsctl: %s%s\n",
                    request->n_events > 1 ? units_format("events[%zu]: ", i).text : "",
                    result->error->message);
            status = EXIT_REFUSED;
        } else if (!session->prints_json) {
            print_result(request->events[i]->id, result);
        }
    }
    fairshare_free(reply);
    return status;
}

/* The command's second word is the kind of the event. */
static ExitStatus run_event(Session *session, const Command *command, Arguments *arguments)
{
    json_t *event = json_object_get(arguments->json, "event");
    const char *kind = strchr(command->name, ' ') + 1;
    if (json_object_get(event, kind) == NULL) {
        json_object_set_new(event, kind, json_object());
    }
    json_object_set_new(arguments->json, "events", json_pack("[O]", event));
    json_object_del(arguments->json, "event");

    Arena arena = {0};
    const void *request = session_request(session, &arena, command->request, arguments->json);
    ExitStatus status = request != NULL ? send_events(session, request) : EXIT_USAGE;
    arena_free(&arena);
    return status;
}

static ExitStatus run_submit(Session *session, const Command *command, Arguments *arguments)
{
    return session->is_dry_run ? preview_run(session, arguments)
                               : run_event(session, command, arguments);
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

static ExitStatus run_report(Session *session, const Command *command, Arguments *arguments)
{
    const char *path = arguments_take_path(arguments, "file");
    Error error;
    json_t *json = read_json_file(path, &error);
    Arena arena = {0};
    const void *request = NULL;
    if (json != NULL) {
        Error problem = {0};
        request = message_from_json(&arena, command->request, json, &problem);
        error_set(&error, ERROR_INVALID_ARGUMENT, "%s", problem.message);
    }
    error_add_context(&error, "%s", path);
    ExitStatus status = request != NULL ? send_events(session, request)
                                        : session_fail(session, EXIT_REFUSED, &error);
    json_decref(json);
    arena_free(&arena);
    return status;
}

static const Parameter job_id[] = {
    JOB_ID("event.id", REQUIRED),
    {0},
};

static const Parameter occasion[] = {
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

/* What a submission and a change have in common, under the kind's name. */
#define JOB_DESCRIPTION(kind)                                                                      \
    {"--time LIMIT", VALUE_DURATION, "event." kind ".time_limit", OPTIONAL,                        \
     "The time limit. None, or 0, is the longest that the class and partition allow, or a year."}, \
        {"--gpus N", VALUE_COUNT, "event." kind ".size.gpus", OPTIONAL, "GPUs."},                  \
        {"--memory SIZE", VALUE_MEMORY, "event." kind ".size.memory_mib", OPTIONAL,                \
         "Memory in all, such as 64G."},                                                           \
        {"--nodes N", VALUE_COUNT, "event." kind ".size.nodes", OPTIONAL, "Whole nodes."},         \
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
        .parameters = {job_id, occasion}, .request = REQUEST(report_events), .run = run_event,     \
    }

const Command job_commands[] = {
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
        .parameters = {PARAMETERS(JOB_ID("event.id", REQUIRED_IN_EARNEST),
                                  {"--project P", VALUE_TEXT, "event.submit.project",
                                   REQUIRED_IN_EARNEST, "The project to charge."},
                                  {"--user U", VALUE_TEXT, "event.submit.user", REQUIRED_IN_EARNEST,
                                   "A member of that project."},
                                  {"--cores N", VALUE_COUNT, "event.submit.size.cores", REQUIRED,
                                   "Cores."},
                                  JOB_DESCRIPTION("submit"),
                                  {"--held", VALUE_NONE, "event.submit.held", OPTIONAL,
                                   "The job is blocked until released."},
                                  DRY_RUN_OPTION),
                       occasion},
        .request = REQUEST(report_events),
        .run = run_submit,
    },
    {
        .name = "job start",
        .summary = "Report a start, which charges the whole time limit.",
        .examples = "fsctl job start 101\n",
        .parameters = {job_id,
                       PARAMETERS({"--backfilled", VALUE_NONE, "event.start.backfilled", OPTIONAL,
                                   "It starts ahead of its turn, as the status page will show."},
                                  {"--billing-rate R", VALUE_FRACTION, "event.start.billing_rate",
                                   OPTIONAL,
                                   "What the resource manager bills this run for each second."},
                                  {"--usage-factor F", VALUE_FRACTION, "event.start.usage_factor",
                                   OPTIONAL, "The resource manager's factor for this run."}),
                       occasion},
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
        .parameters = {job_id,
                       PARAMETERS({"--cores N", VALUE_COUNT, "event.change.size.cores", OPTIONAL,
                                   "Cores."},
                                  JOB_DESCRIPTION("change")),
                       occasion},
        .needs_a_change = true,
        .request = REQUEST(report_events),
        .run = run_event,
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
    {0},
};
