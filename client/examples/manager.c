/* A resource manager in miniature: it runs shell commands when fairshared says so.
 *
 *     example-manager SOCKET < jobs.txt
 *
 * Each line is "PROJECT USER CORES SECONDS COMMAND". It submits them all, watches the plan, starts
 * what is offered, and reports each start and end. In a partition of nodes it takes the nodes that
 * the plan names, and gives them to the command in $NODES, for ssh or mpirun to use. It enforces no
 * time limit, and waits for a blocked job until that can run: `fsctl queue` says why.
 *
 * Build it with: cc manager.c $(pkg-config --cflags --libs fairshare) */
#include <fairshare.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define JOBS_MAX 1000
#define COMMAND_SIZE 1024
#define REAP_INTERVAL_MS 50

/* EVENT(START, Start, start) is a JobEvent of that kind. */
#define EVENT(KIND, Kind, kind)                                                                    \
    (Fairshare__V1__JobEvent)                                                                      \
    {                                                                                              \
        .base = PROTOBUF_C_MESSAGE_INIT(&fairshare__v1__job_event__descriptor),                    \
        .kind_case = FAIRSHARE__V1__JOB_EVENT__KIND_##KIND,                                        \
        .kind = &(Fairshare__V1__##Kind##Event)FAIRSHARE__V1__##KIND##_EVENT__INIT                 \
    }

typedef struct {
    char id[32];
    char command[COMMAND_SIZE];
    pid_t pid; /* 0 until it starts */
} Job;

typedef struct {
    Fairshare *client;
    Job jobs[JOBS_MAX];
    int job_count;
    int ended_count;
} Manager;

static _Noreturn void die(const char *message)
{
    fprintf(stderr, "example-manager: %s\n", message);
    exit(EXIT_FAILURE);
}

static void *call(Manager *manager, const ProtobufCMessage *request)
{
    ProtobufCMessage *response = NULL;
    if (fairshare_call(manager->client, request, &response) != FAIRSHARE_OK) {
        die(fairshare_error_message(manager->client));
    }
    return response;
}

/* Returns whether the event was accepted. */
static bool report(Manager *manager, Job *job, Fairshare__V1__JobEvent event)
{
    Fairshare__V1__ReportEventsRequest request = FAIRSHARE__V1__REPORT_EVENTS_REQUEST__INIT;
    event.id = job->id;
    request.events = (Fairshare__V1__JobEvent *[]){&event};
    request.n_events = 1;
    Fairshare__V1__ReportEventsResponse *response = call(manager, &request.base);
    bool is_accepted = response->results[0]->error == NULL;
    if (!is_accepted) {
        fprintf(stderr, "example-manager: %s\n", response->results[0]->error->message);
    }
    fairshare_free(&response->base);
    return is_accepted;
}

static int64_t next_number(void)
{
    const char *text = strtok(NULL, " \t");
    return text != NULL && text[strspn(text, "0123456789")] == '\0' ? strtoll(text, NULL, 10) : -1;
}

static bool submit(Manager *manager, char *line)
{
    Fairshare__V1__JobEvent event = EVENT(SUBMIT, Submit, submit);
    Fairshare__V1__Resources size = FAIRSHARE__V1__RESOURCES__INIT;
    event.submit->project = strtok(line, " \t");
    event.submit->user = strtok(NULL, " \t");
    event.submit->size = &size;
    size.cores = next_number();
    event.submit->time_limit = next_number();
    const char *command = strtok(NULL, "\r\n");
    if (manager->job_count == JOBS_MAX || size.cores < 0 || event.submit->time_limit < 0 ||
        command == NULL || strlen(command) >= COMMAND_SIZE) {
        fputs(
            "example-manager: give up to 1000 short lines of PROJECT USER CORES SECONDS COMMAND\n",
            stderr);
        return false;
    }
    Job *job = &manager->jobs[manager->job_count];
    snprintf(job->id, sizeof(job->id), "%d.%d", getpid(), manager->job_count + 1);
    snprintf(job->command, sizeof(job->command), "%s", command);
    bool is_accepted = report(manager, job, event);
    manager->job_count += is_accepted;
    return is_accepted;
}

/* The names with commas between them; empty in a pool. The caller frees the text. */
static char *list_nodes(const Fairshare__V1__QueuedJob *planned)
{
    char *nodes = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&nodes, &size);
    for (size_t i = 0; text != NULL && i < planned->n_placement; i++) {
        fprintf(text, "%s%s", i > 0 ? "," : "", planned->placement[i]->node);
    }
    if (text == NULL || fclose(text) != 0) {
        die("out of memory");
    }
    return nodes;
}

static void start(Manager *manager, Job *job, const Fairshare__V1__QueuedJob *planned)
{
    Fairshare__V1__JobEvent event = EVENT(START, Start, start);
    event.start->backfilled = planned->action == FAIRSHARE__V1__ACTION__ACTION_BACKFILL;
    event.start->placement = planned->placement;
    event.start->n_placement = planned->n_placement;
    report(manager, job, event);
    char *nodes = list_nodes(planned);
    printf("start %s%s%s: %s\n", job->id, nodes[0] != '\0' ? " on " : "", nodes, job->command);
    fflush(stdout);
    setenv("NODES", nodes, 1);
    free(nodes);
    job->pid = fork();
    if (job->pid == 0) {
        execl("/bin/sh", "sh", "-c", job->command, (char *)NULL);
    }
    if (job->pid <= 0) {
        die("cannot run /bin/sh");
    }
}

/* A pushed plan may be older than our latest report, so this asks for a fresh plan. */
static void follow_plan(Manager *manager)
{
    Fairshare__V1__GetPlanRequest request = FAIRSHARE__V1__GET_PLAN_REQUEST__INIT;
    Fairshare__V1__GetPlanResponse *response = call(manager, &request.base);
    const Fairshare__V1__Plan *plan = response->plan;
    for (size_t i = 0; i < plan->n_jobs; i++) {
        for (Job *job = manager->jobs; job < manager->jobs + manager->job_count; job++) {
            if (plan->jobs[i]->action != FAIRSHARE__V1__ACTION__ACTION_RESERVED && job->pid == 0 &&
                strcmp(job->id, plan->jobs[i]->id) == 0) {
                start(manager, job, plan->jobs[i]);
            }
        }
    }
    fairshare_free(&response->base);
}

static void reap(Manager *manager)
{
    for (Job *job = manager->jobs; job < manager->jobs + manager->job_count; job++) {
        if (job->pid > 0 && waitpid(job->pid, NULL, WNOHANG) == job->pid) {
            report(manager, job, EVENT(FINISH, Finish, finish));
            job->pid = -1;
            manager->ended_count++;
            follow_plan(manager);
        }
    }
}

int main(int argc, char **argv)
{
    Manager *manager = &(Manager){.client = fairshare_open(argc > 1 ? argv[1] : NULL)};
    if (manager->client == NULL) {
        die("out of memory");
    }
    signal(SIGCHLD, SIG_DFL); /* waitpid fails if our parent has left SIGCHLD ignored */
    /* A bad line is skipped. Stopping would leave the earlier jobs in the queue for ever. */
    bool is_all_valid = true;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        is_all_valid &= line[strspn(line, " \t\r\n")] == '\0' || submit(manager, line);
    }
    free(line);
    Fairshare__V1__WatchPlanRequest watch = FAIRSHARE__V1__WATCH_PLAN_REQUEST__INIT;
    fairshare_send(manager->client, &watch.base, NULL);
    struct pollfd daemon = {.fd = fairshare_descriptor(manager->client), .events = POLLIN};
    while (manager->ended_count < manager->job_count) {
        poll(&daemon, 1, REAP_INTERVAL_MS);
        reap(manager);
        FairshareReply push;
        while (fairshare_receive(manager->client, 0, &push) != FAIRSHARE_AGAIN) {
            fairshare_free(push.response);
            follow_plan(manager);
        }
    }
    fairshare_close(manager->client);
    return is_all_valid ? EXIT_SUCCESS : EXIT_FAILURE;
}
