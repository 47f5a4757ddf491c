/* A resource manager in miniature: it runs shell commands when fairshared says so.
 *
 *     example-manager SOCKET < jobs.txt
 *
 * Each line is "PROJECT USER CORES SECONDS COMMAND". It submits them all, watches the plan, starts
 * what is offered, and reports each start and end. It enforces no time limit.
 *
 * Build it with: cc manager.c $(pkg-config --cflags --libs fairshare) */
#include <fairshare.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    JOBS_MAX = 1000,
    ID_SIZE = 32,
    LINE_SIZE = 1024,
    REAP_INTERVAL_MS = 50
};

typedef struct {
    char id[ID_SIZE];
    char command[LINE_SIZE];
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

static void report(Manager *manager, Job *job, Fairshare__V1__JobEvent *event)
{
    Fairshare__V1__ReportEventsRequest request = FAIRSHARE__V1__REPORT_EVENTS_REQUEST__INIT;
    event->id = job->id;
    request.events = &event;
    request.n_events = 1;
    Fairshare__V1__ReportEventsResponse *response = call(manager, &request.base);
    if (response->results[0]->error != NULL) {
        die(response->results[0]->error->message);
    }
    fairshare_free(&response->base);
}

static void submit(Manager *manager, char *line)
{
    Fairshare__V1__Resources size = FAIRSHARE__V1__RESOURCES__INIT;
    Fairshare__V1__SubmitEvent submission = FAIRSHARE__V1__SUBMIT_EVENT__INIT;
    submission.project = strtok(line, " \t");
    submission.user = strtok(NULL, " \t");
    const char *cores = strtok(NULL, " \t");
    const char *seconds = strtok(NULL, " \t");
    const char *command = strtok(NULL, "\r\n");
    if (command == NULL || manager->job_count == JOBS_MAX) {
        die("give up to 1000 lines of PROJECT USER CORES SECONDS COMMAND");
    }
    size.cores = strtoll(cores, NULL, 10);
    submission.size = &size;
    submission.time_limit = strtoll(seconds, NULL, 10);
    Job *job = &manager->jobs[manager->job_count++];
    snprintf(job->id, sizeof(job->id), "%d.%d", getpid(), manager->job_count);
    snprintf(job->command, sizeof(job->command), "%s", command);

    Fairshare__V1__JobEvent event = FAIRSHARE__V1__JOB_EVENT__INIT;
    event.kind_case = FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT;
    event.submit = &submission;
    report(manager, job, &event);
}

static void start(Manager *manager, Job *job)
{
    Fairshare__V1__JobEvent event = FAIRSHARE__V1__JOB_EVENT__INIT;
    event.kind_case = FAIRSHARE__V1__JOB_EVENT__KIND_START;
    event.start = &(Fairshare__V1__StartEvent)FAIRSHARE__V1__START_EVENT__INIT;
    report(manager, job, &event);
    printf("start %s: %s\n", job->id, job->command);
    fflush(stdout);
    job->pid = fork();
    if (job->pid == 0) {
        execl("/bin/sh", "sh", "-c", job->command, (char *)NULL);
    }
    if (job->pid <= 0) {
        die("cannot run /bin/sh");
    }
}

/* A pushed plan may be from before our latest report, so this asks for one that is not. */
static void follow_plan(Manager *manager)
{
    Fairshare__V1__GetPlanRequest request = FAIRSHARE__V1__GET_PLAN_REQUEST__INIT;
    Fairshare__V1__GetPlanResponse *response = call(manager, &request.base);
    const Fairshare__V1__Plan *plan = response->plan;
    for (size_t i = 0; i < plan->n_jobs; i++) {
        for (Job *job = manager->jobs; job < manager->jobs + manager->job_count; job++) {
            if (plan->jobs[i]->action != FAIRSHARE__V1__ACTION__ACTION_RESERVED && job->pid == 0 &&
                strcmp(job->id, plan->jobs[i]->id) == 0) {
                start(manager, job);
            }
        }
    }
    fairshare_free(&response->base);
}

static void reap(Manager *manager)
{
    for (Job *job = manager->jobs; job < manager->jobs + manager->job_count; job++) {
        if (job->pid > 0 && waitpid(job->pid, NULL, WNOHANG) == job->pid) {
            Fairshare__V1__JobEvent event = FAIRSHARE__V1__JOB_EVENT__INIT;
            event.kind_case = FAIRSHARE__V1__JOB_EVENT__KIND_FINISH;
            event.finish = &(Fairshare__V1__FinishEvent)FAIRSHARE__V1__FINISH_EVENT__INIT;
            report(manager, job, &event);
            job->pid = -1;
            manager->ended_count++;
            follow_plan(manager);
        }
    }
}

int main(int argc, char **argv)
{
    Manager *manager = &(Manager){.client = fairshare_open(argc > 1 ? argv[1] : NULL)};
    for (char line[LINE_SIZE]; fgets(line, sizeof(line), stdin) != NULL;) {
        submit(manager, line);
    }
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
    return EXIT_SUCCESS;
}
