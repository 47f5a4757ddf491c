/* The scheduler of `replay --through-daemon`, which sends every event and plan to a private daemon.
 *
 * That daemon is the fairshared in the same directory as the running program. It has a manual
 * clock, and its database and socket are in a new directory under $TMPDIR. A supervisor process
 * starts it. The supervisor kills the daemon and removes the directory when the scheduler is freed,
 * or when fsctl ends in any other way. */
#include "client/simulator/scheduler.h"

#include <errno.h>
#include <fairshare/v1/nodes.pb-c.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/simulator/child.h"
#include "lib/common/file.h"
#include "lib/engine/commands/settings.h"

/* ---- Starting and stopping the daemon ---- */

enum {
    START_POLL_MS = 5,
    START_TIMEOUT_MS = 60000,
    ARGUMENTS_MAX = 8 + SETTING_COUNT,
};

#define SOCKET_NAME "socket"
#define LOG_NAME "log"

/* A zeroed PrivateDaemon is not running. */
typedef struct {
    pid_t supervisor;
    int stop_pipe; /* closing it tells the supervisor to clean up */
    char *directory;
    int directory_descriptor;
    Fairshare *client;
} PrivateDaemon;

static char *join_text(const char *first, const char *separator, const char *second)
{
    TextBuffer text = {0};
    text_append(&text, "%s%s%s", first, separator, second);
    return text.items;
}

static _Noreturn void exec_daemon(const char *directory, const Overrides *settings, int64_t time)
{
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0 || chdir(directory) != 0 ||
        freopen(LOG_NAME, "w", stderr) == NULL) {
        _exit(EXIT_FAILURE);
    }
    ShortText clock = units_format("--manual-clock=%" PRId64, time);
    const char *arguments[ARGUMENTS_MAX] = {join_text(dirname(self), "/", "fairshared"),
                                            "--db=replay.db", "--socket=" SOCKET_NAME, clock.text};
    size_t count = 4;
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (settings->values[i] != NULL) {
            ShortText flag = units_format("--set=%s", setting_definitions[i].key);
            arguments[count++] = join_text(flag.text, "=", settings->values[i]);
        }
    }
    execv(arguments[0], (char *const *)arguments);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", arguments[0], strerror(errno));
    _exit(EXIT_FAILURE);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                        UNUSED struct FTW *walk)
{
    return remove(path);
}

/* The supervisor has its own session, so that it survives an interrupt or a kill of fsctl and can
 * clean up. Only the daemon keeps `exit_pipe` open, so the pipe closes when the daemon exits. */
static _Noreturn void supervise(const char *directory, int stop_pipe, int exit_pipe,
                                const Overrides *settings, int64_t time)
{
    setsid();
    pid_t pid = child_fork();
    if (pid == 0) {
        fcntl(exit_pipe, F_SETFD, 0);
        exec_daemon(directory, settings, time);
    }
    close(exit_pipe);
    char byte = 0;
    while (read(stop_pipe, &byte, 1) < 0 && errno == EINTR) {
    }
    if (pid > 0) {
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    nftw(directory, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    _exit(EXIT_SUCCESS);
}

static bool fail_with_log(const PrivateDaemon *daemon, Error *error)
{
    char last_line[ERROR_MESSAGE_SIZE] = "";
    char *path = join_text(daemon->directory, "/", LOG_NAME);
    FILE *log = fopen(path, "re");
    free(path);
    if (log != NULL) {
        while (fgets(last_line, sizeof(last_line), log) != NULL) {
        }
        fclose(log);
    }
    return FAIL(error, ERROR_UNAVAILABLE, "the private daemon did not start: %.*s",
                (int)strcspn(last_line, "\n"), last_line);
}

static bool wait_until_ready(const PrivateDaemon *daemon, int exit_pipe, Error *error)
{
    Fairshare__V1__GetStatusRequest request = FAIRSHARE__V1__GET_STATUS_REQUEST__INIT;
    for (int waited = 0; waited < START_TIMEOUT_MS; waited += START_POLL_MS) {
        if (poll(&(struct pollfd){.fd = exit_pipe, .events = POLLIN}, 1, START_POLL_MS) > 0) {
            return fail_with_log(daemon, error);
        }
        if (fairshare_call(daemon->client, &request.base, NULL) == FAIRSHARE_OK) {
            return true;
        }
    }
    return FAIL(error, ERROR_UNAVAILABLE, "%s", fairshare_error_message(daemon->client));
}

/* Connects through the directory's descriptor, because the directory's path may be too long for
 * a socket's address. */
static Fairshare *open_client(const PrivateDaemon *daemon)
{
    Fairshare *client = fairshare_open(
        units_format("/proc/self/fd/%d/" SOCKET_NAME, daemon->directory_descriptor).text);
    /* A token in the environment is meant for another daemon. */
    if (client != NULL && fairshare_set_option(client, FAIRSHARE_TOKEN, "") != FAIRSHARE_OK) {
        fairshare_close(client);
        return NULL;
    }
    return client;
}

/* Returns once the daemon answers through `client`. Call private_daemon_stop even if this fails. */
static bool private_daemon_start(PrivateDaemon *daemon, const Overrides *settings, int64_t time,
                                 Error *error)
{
    int stop_pipe[2];
    int exit_pipe[2];
    daemon->directory = join_text(temp_directory(), "/", "fsctl-XXXXXX");
    if (mkdtemp(daemon->directory) == NULL) {
        return FAIL(error, ERROR_UNAVAILABLE, "cannot make a directory in %s: %s; set TMPDIR",
                    temp_directory(), strerror(errno));
    }
    if (pipe2(stop_pipe, O_CLOEXEC) != 0 || pipe2(exit_pipe, O_CLOEXEC) != 0 ||
        (daemon->supervisor = child_fork()) < 0) {
        error_set(error, ERROR_UNAVAILABLE, "cannot start a daemon: %s", strerror(errno));
        rmdir(daemon->directory);
        return false;
    }
    if (daemon->supervisor == 0) {
        close(stop_pipe[1]);
        supervise(daemon->directory, stop_pipe[0], exit_pipe[1], settings, time);
    }
    close(stop_pipe[0]);
    close(exit_pipe[1]);
    daemon->stop_pipe = stop_pipe[1];
    daemon->directory_descriptor = open(daemon->directory, O_PATH | O_CLOEXEC);
    daemon->client = open_client(daemon);
    bool is_ready = wait_until_ready(daemon, exit_pipe[0], error);
    close(exit_pipe[0]);
    return is_ready;
}

static void private_daemon_stop(PrivateDaemon *daemon)
{
    if (daemon->supervisor > 0) {
        fairshare_close(daemon->client);
        close(daemon->directory_descriptor);
        close(daemon->stop_pipe);
        waitpid(daemon->supervisor, NULL, 0);
    }
    free(daemon->directory);
}

/* ---- The scheduler ---- */

enum {
    BATCH_EVENTS = 1000,
    PLACED_NODES_MAX = 20000, /* a start on more nodes only names them, to fit in a request */
    BATCH_SIZE_MAX = 1 << 20, /* of the messages in memory, which are larger than when packed */
};

/* Requests are pipelined. Their replies are read at the next call that needs an answer. */
typedef struct {
    Scheduler scheduler;
    ReplaySite site;
    PrivateDaemon daemon;
    Arena arena; /* holds the events that are not sent yet */
    Fairshare__V1__JobEvent *events[BATCH_EVENTS];
    size_t event_count;
    ProtobufCMessage *response; /* of the latest call_daemon */
    Error failure;              /* of the first request or event that failed */
} ThroughDaemon;

static void note_failure(ThroughDaemon *self, Fairshare__V1__Code code, const char *message)
{
    if (self->failure.code == ERROR_NONE) {
        error_set(&self->failure, (ErrorCode)code, "the private daemon: %s", message);
    }
}

static void check_status(ThroughDaemon *self, FairshareStatus status)
{
    const Fairshare *client = self->daemon.client;
    if (status != FAIRSHARE_OK) {
        note_failure(self, fairshare_error_code(client), fairshare_error_message(client));
    }
}

static void send_request(ThroughDaemon *self, const void *request)
{
    check_status(self, fairshare_send(self->daemon.client, request, NULL));
}

static void send_events(ThroughDaemon *self)
{
    if (self->event_count > 0) {
        Fairshare__V1__ReportEventsRequest request = FAIRSHARE__V1__REPORT_EVENTS_REQUEST__INIT;
        request.events = self->events;
        request.n_events = self->event_count;
        send_request(self, &request);
    }
    self->event_count = 0;
    arena_reset(&self->arena);
}

static void advance_clock(Scheduler *scheduler, int64_t trace_time)
{
    ThroughDaemon *self = (ThroughDaemon *)scheduler;
    send_events(self);
    Fairshare__V1__SetClockRequest request = FAIRSHARE__V1__SET_CLOCK_REQUEST__INIT;
    request.change_case = FAIRSHARE__V1__SET_CLOCK_REQUEST__CHANGE_TIME;
    request.time = trace_time + replay_epoch(self->site);
    send_request(self, &request);
}

static Fairshare__V1__Constraints *constraints_to_message(Arena *arena, const JobEdit *edit)
{
    Fairshare__V1__Constraints *message = ARENA_MESSAGE(arena, constraints);
    message->features = arena_split_at_commas(arena, edit->features, &message->n_features);
    message->nodes = arena_copy_text(arena, edit->nodes);
    message->excluded_nodes = arena_copy_text(arena, edit->excluded_nodes);
    if (edit->exclusive.given) {
        message->optional_exclusive_case = FAIRSHARE__V1__CONSTRAINTS__OPTIONAL_EXCLUSIVE_EXCLUSIVE;
        message->exclusive = true;
    }
    return message;
}

static Fairshare__V1__StartEvent *start_to_message(Arena *arena, const Placement *placement)
{
    Fairshare__V1__StartEvent *start = ARENA_MESSAGE(arena, start_event);
    if (placement == NULL) {
        return start;
    }
    if (placement->nodes.count > PLACED_NODES_MAX) {
        TextBuffer nodes = {0};
        placement_format_nodes(placement, &nodes);
        start->nodes = arena_copy_text(arena, nodes.items);
        ARRAY_FREE(nodes);
        return start;
    }
    start->placement = arena_new(arena, placement->nodes.count, sizeof(*start->placement));
    ARRAY_FOREACH(const PlacedNode, placed, placement->nodes) {
        const ResourceSet *set = placement_set(placement, placed);
        Fairshare__V1__PlacedNode *message = ARENA_MESSAGE(arena, placed_node);
        message->node = placed->node->entity.name;
        message->size = resources_message_new(arena, &set->size, &set->named);
        start->placement[start->n_placement++] = message;
    }
    return start;
}

static Resources given_amounts(const OptionalAmount amounts[RESOURCE_COUNT])
{
    Resources size;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        size.of[i] = amount_or(amounts[i], 0);
    }
    return size;
}

static Fairshare__V1__SubmitEvent *submit_to_message(Arena *arena, const JobEvent *event)
{
    const JobEdit *edit = &event->edit;
    Fairshare__V1__SubmitEvent *submit = ARENA_MESSAGE(arena, submit_event);
    submit->project = (char *)event->project;
    submit->user = (char *)event->user;
    submit->partition = edit->partition != NULL ? (char *)edit->partition : submit->partition;
    Resources size = given_amounts(edit->size);
    submit->size = resources_message_new(arena, &size, &edit->resources);
    submit->constraints = edit->features != NULL ? constraints_to_message(arena, edit) : NULL;
    if (edit->priority.given) {
        submit->optional_priority_case = FAIRSHARE__V1__SUBMIT_EVENT__OPTIONAL_PRIORITY_PRIORITY;
        submit->priority = (int32_t)edit->priority.value;
    }
    submit->time_limit = edit->time_limit.value;
    if (edit->billing_rate.given) {
        Width width = {(Wide)edit->billing_rate.value};
        submit->billing_rate = arena_copy_text(arena, width_format(width).text);
    }
    if (edit->value != NULL) {
        submit->value = arena_copy_text(arena, value_curve_text(edit->value));
    }
    if (edit->duration != NULL) {
        submit->duration = arena_copy_text(arena, distribution_text(edit->duration));
    }
    return submit;
}

/* This scheduler gets only traces from files, whose jobs have only these three kinds of event. */
static Fairshare__V1__JobEvent *event_to_message(Arena *arena, const JobEvent *event)
{
    Fairshare__V1__JobEvent *message = ARENA_MESSAGE(arena, job_event);
    message->id = arena_copy_text(arena, event->id);
    message->already_accepted = event->is_already_accepted;
    if (event->kind == EVENT_SUBMIT) {
        message->kind_case = FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT;
        message->submit = submit_to_message(arena, event);
    } else if (event->kind == EVENT_START) {
        message->kind_case = FAIRSHARE__V1__JOB_EVENT__KIND_START;
        message->start = start_to_message(arena, event->placement);
    } else {
        message->kind_case = FAIRSHARE__V1__JOB_EVENT__KIND_FINISH;
        message->finish = ARENA_MESSAGE(arena, finish_event);
    }
    return message;
}

static void report_event(Scheduler *scheduler, EventKind kind, size_t position)
{
    ThroughDaemon *self = (ThroughDaemon *)scheduler;
    const Trace *trace = self->site.trace;
    ShortText id = trace_scheduler_id(trace, position);
    JobEvent event;
    trace_job_event(&trace->jobs.items[position], kind, id.text, replay_epoch(self->site), &event);
    self->events[self->event_count++] = event_to_message(&self->arena, &event);
    if (self->event_count == BATCH_EVENTS || self->arena.allocated > BATCH_SIZE_MAX) {
        send_events(self);
    }
}

static void check_event_results(ThroughDaemon *self, const ProtobufCMessage *response)
{
    if (response == NULL ||
        response->descriptor != &fairshare__v1__report_events_response__descriptor) {
        return;
    }
    const Fairshare__V1__ReportEventsResponse *batch = (const void *)response;
    for (size_t i = 0; i < batch->n_results; i++) {
        const Fairshare__V1__Error *error = batch->results[i]->error;
        if (error != NULL) {
            note_failure(self, error->code, error->message);
        }
    }
}

/* Sends the request, and reads every reply that is outstanding. Returns the response, which lasts
 * until the next call; or NULL if this request or any earlier one has failed. */
static const void *call_daemon(ThroughDaemon *self, const ProtobufCMessage *request, Error *error)
{
    send_events(self);
    fairshare_free(self->response);
    self->response = NULL;
    check_status(self, fairshare_call(self->daemon.client, request, &self->response));
    FairshareReply reply;
    FairshareStatus status = FAIRSHARE_OK;
    while ((status = fairshare_receive(self->daemon.client, FAIRSHARE_FOREVER, &reply)) !=
           FAIRSHARE_AGAIN) {
        check_status(self, status);
        check_event_results(self, reply.response);
        fairshare_free(reply.response);
    }
    return error_check(&self->failure, error) ? self->response : NULL;
}

static Placement *placement_of(const ReplayMachine *machine, const Fairshare__V1__QueuedJob *job)
{
    if (job->n_placement + job->n_pooled == 0) {
        return NULL;
    }
    Placement *placement = memory_new(1, sizeof(*placement));
    placement->pooled = named_amounts_read(job->pooled, job->n_pooled);
    for (size_t i = 0; i < job->n_placement; i++) {
        ResourceSet set = resources_message_read(job->placement[i]->size);
        set.size.of[RESOURCE_NODES] = 1;
        PlacedNode placed = {name_find(&machine->whole->cluster->nodes, job->placement[i]->node),
                             placement_add_set(placement, set)};
        ARRAY_PUSH(placement->nodes, placed);
    }
    return placement;
}

static bool plan_partition(ThroughDaemon *self, const char *name, PlannedStarts *starts,
                           Error *error)
{
    Fairshare__V1__GetPlanRequest request = FAIRSHARE__V1__GET_PLAN_REQUEST__INIT;
    request.partition = (char *)name;
    const Fairshare__V1__GetPlanResponse *response = call_daemon(self, &request.base, error);
    for (size_t i = 0; response != NULL && i < response->plan->n_jobs; i++) {
        const Fairshare__V1__QueuedJob *job = response->plan->jobs[i];
        if (job->action != FAIRSHARE__V1__ACTION__ACTION_RESERVED) {
            PlannedStart start = {strtoull(job->id, NULL, 10),
                                  placement_of(self->site.trace->machine, job)};
            ARRAY_PUSH(*starts, start);
        }
    }
    return response != NULL;
}

/* Nothing changes between the calls, so the partitions' plans are parts of one. */
static bool plan_starts(Scheduler *scheduler, PlannedStarts *starts, Error *error)
{
    ThroughDaemon *self = (ThroughDaemon *)scheduler;
    const ReplayMachine *machine = self->site.trace->machine;
    if (machine == NULL) {
        return plan_partition(self, REPLAY_PARTITION, starts, error);
    }
    REGISTRY_FOREACH(const Entity, partition, &engine_site(machine->model)->partitions) {
        if (!plan_partition(self, partition->name, starts, error)) {
            return false;
        }
    }
    return true;
}

static bool close_month(Scheduler *scheduler, Months *months, Error *error)
{
    Fairshare__V1__RunJeopardyRequest request = FAIRSHARE__V1__RUN_JEOPARDY_REQUEST__INIT;
    /* A replay knows all of its jobs, so it need not wait for the cluster to report. */
    request.force = true;
    const Fairshare__V1__RunJeopardyResponse *response =
        call_daemon((ThroughDaemon *)scheduler, &request.base, error);
    for (size_t i = 0; response != NULL && i < response->n_months; i++) {
        ProtobufCBinaryData packed = arena_pack(&months->arena, &response->months[i]->base);
        ARRAY_PUSH(months->closed,
                   memory_require(
                       arena_unpack(&months->arena, &fairshare__v1__closing__descriptor, packed)));
    }
    return response != NULL;
}

static bool enter_awards(Scheduler *scheduler, Error *error)
{
    ThroughDaemon *self = (ThroughDaemon *)scheduler;
    Fairshare__V1__ImportAwardsRequest request = FAIRSHARE__V1__IMPORT_AWARDS_REQUEST__INIT;
    request.rows = self->site.file->rows.items;
    request.n_rows = self->site.file->rows.count;
    const Fairshare__V1__ImportAwardsResponse *response = call_daemon(self, &request.base, error);
    return response != NULL && (response->n_problems == 0 ||
                                FAIL(error, ERROR_INVALID_ARGUMENT, "the private daemon: %s",
                                     response->problems[0]->message));
}

static void free_scheduler(Scheduler *scheduler)
{
    ThroughDaemon *self = (ThroughDaemon *)scheduler;
    private_daemon_stop(&self->daemon);
    fairshare_free(self->response);
    arena_free(&self->arena);
    free(self);
}

/* An amount of 0 is left out. */
static Fairshare__V1__ResourcesEdit *capacity_to_message(Arena *arena, Resources size)
{
    Fairshare__V1__ResourcesEdit *edit = ARENA_MESSAGE(arena, resources_edit);
    if (size.of[RESOURCE_CORES] > 0) {
        edit->optional_cores_case = FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_CORES_CORES;
        edit->cores = size.of[RESOURCE_CORES];
    }
    if (size.of[RESOURCE_GPUS] > 0) {
        edit->optional_gpus_case = FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_GPUS_GPUS;
        edit->gpus = size.of[RESOURCE_GPUS];
    }
    if (size.of[RESOURCE_MEMORY] > 0) {
        edit->optional_memory_mib_case =
            FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_MEMORY_MIB_MEMORY_MIB;
        edit->memory_mib = size.of[RESOURCE_MEMORY];
    }
    if (size.of[RESOURCE_NODES] > 0) {
        edit->optional_nodes_case = FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_NODES_NODES;
        edit->nodes = size.of[RESOURCE_NODES];
    }
    return edit;
}

static void add_partition(ThroughDaemon *self, const char *name)
{
    Arena *arena = &self->arena;
    Fairshare__V1__AddPartitionRequest *request = ARENA_MESSAGE(arena, add_partition_request);
    request->name = arena_copy_text(arena, name);
    request->edit = ARENA_MESSAGE(arena, partition_edit);
    request->edit->capacity = capacity_to_message(arena, replay_pool(self->site.trace));
    send_request(self, request);
}

static void add_nodes(ThroughDaemon *self, const NodeTable *table)
{
    Fairshare__V1__NodeEdit *batch[BATCH_EVENTS];
    Fairshare__V1__SetNodesRequest request = FAIRSHARE__V1__SET_NODES_REQUEST__INIT;
    request.nodes = batch;
    for (size_t i = 0; i < table->rows.count; i++) {
        batch[request.n_nodes++] = node_row_to_message(&self->arena, &table->rows.items[i]);
        if (i + 1 == table->rows.count || request.n_nodes == BATCH_EVENTS ||
            self->arena.allocated > BATCH_SIZE_MAX) {
            send_request(self, &request);
            request.n_nodes = 0;
            arena_reset(&self->arena);
        }
    }
}

static void add_machine(ThroughDaemon *self, const ReplayMachine *machine)
{
    if (machine == NULL) {
        add_partition(self, REPLAY_PARTITION);
        return;
    }
    REGISTRY_FOREACH(const Entity, partition, &engine_site(machine->model)->partitions) {
        add_partition(self, partition->name);
    }
    add_nodes(self, &machine->nodes);
    if (machine->pooled.count > 0) {
        Fairshare__V1__ChangeClusterRequest request = FAIRSHARE__V1__CHANGE_CLUSTER_REQUEST__INIT;
        request.resources = named_amounts_new(&self->arena, &machine->pooled, &request.n_resources);
        send_request(self, &request);
    }
}

static void add_project(ThroughDaemon *self, const TraceProject *project)
{
    ShortText rate = trace_recovery_rate(self->site.trace, project);
    Fairshare__V1__AccountEdit account = FAIRSHARE__V1__ACCOUNT_EDIT__INIT;
    account.shares_change_case = FAIRSHARE__V1__ACCOUNT_EDIT__SHARES_CHANGE_SHARES;
    account.shares = site_file_default_shares(self->site.trace, project);
    account.recovery_rate_change_case =
        FAIRSHARE__V1__ACCOUNT_EDIT__RECOVERY_RATE_CHANGE_RECOVERY_RATE;
    account.recovery_rate = rate.text;
    Fairshare__V1__AddProjectRequest request = FAIRSHARE__V1__ADD_PROJECT_REQUEST__INIT;
    request.name = project->entity.name;
    request.account = &account;
    send_request(self, &request);
    for (const Entity *user = project->users.head; user != NULL; user = user->hh.next) {
        Fairshare__V1__AddUserRequest membership = FAIRSHARE__V1__ADD_USER_REQUEST__INIT;
        membership.name = user->name;
        membership.project = project->entity.name;
        send_request(self, &membership);
    }
}

Scheduler *scheduler_through_daemon(ReplaySite site, Error *error)
{
    ThroughDaemon *self = memory_new(1, sizeof(*self));
    self->scheduler = (Scheduler){advance_clock,  report_event, plan_starts,
                                  free_scheduler, close_month,  enter_awards};
    self->site = site;
    bool is_ready =
        private_daemon_start(&self->daemon, site.settings, replay_start_time(site), error);
    if (is_ready) {
        add_machine(self, site.trace->machine);
        REGISTRY_FOREACH(const TraceProject, project, &site.trace->projects) {
            if (!site_file_has_project(site.file, project)) {
                add_project(self, project);
            }
        }
    }
    if (!is_ready || (site.file != NULL && !enter_awards(&self->scheduler, error))) {
        free_scheduler(&self->scheduler);
        return NULL;
    }
    return &self->scheduler;
}
