#include "daemon/os/tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

#include "daemon/os/clock.h"
#include "daemon/os/worker.h"
#include "lib/common/memory.h"

enum {
    CHILDREN_MAX = 4,
    GUESTS_CHILDREN_MAX = 2,
    REST_PER_FORK = 10, /* the rest after a fork is this many times as long as the fork */
    REAP_PAUSE_MS = 1,
    READ_SIZE = 1 << 16,
    PIPE_SIZE = 1 << 20, /* so that a child need not wait while the loop is busy */
};

typedef struct Child {
    Tasks *owner;
    Task task;
    pid_t pid;
    int pipe;
    struct event *event; /* of the pipe, and then of a timer */
    struct evbuffer *output;
    struct Child *next;
} Child;

struct Tasks {
    struct event_base *loop;
    void (*on_room)(void *context);
    void *context;
    Child *children;
    struct event *rest; /* a fork holds up the loop, so there is a rest after each for a guest */
};

static void on_rested(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    const Tasks *tasks = context;
    tasks->on_room(tasks->context);
}

Tasks *tasks_create(struct event_base *loop, void (*on_room)(void *context), void *context)
{
    Tasks *tasks = memory_new(1, sizeof(*tasks));
    *tasks = (Tasks){loop, on_room, context, .rest = evtimer_new(loop, on_rested, tasks)};
    return tasks;
}

bool tasks_have_room(const Tasks *tasks, bool is_for_guest)
{
    if (is_for_guest && evtimer_pending(tasks->rest, NULL)) {
        return false;
    }
    int count = 0;
    for (const Child *child = tasks->children; child != NULL; child = child->next) {
        count += child->task.is_for_guest == is_for_guest;
    }
    return count < (is_for_guest ? GUESTS_CHILDREN_MAX : CHILDREN_MAX);
}

static void write_all(struct evbuffer *output)
{
    while (evbuffer_get_length(output) > 0) {
        if (evbuffer_write(output, STDOUT_FILENO) < 0 && errno != EINTR) {
            _exit(EXIT_FAILURE);
        }
    }
}

static void write_when_large(struct evbuffer *output, const struct evbuffer_cb_info *change,
                             UNUSED void *data)
{
    if (change->n_added > 0 && evbuffer_get_length(output) >= READ_SIZE) {
        write_all(output);
    }
}

/* The child must not outlive the daemon, nor hold its socket or its lock meanwhile. */
static _Noreturn void run_as_child(const Task *task, int pipe, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent || dup2(pipe, STDOUT_FILENO) < 0) {
        _exit(EXIT_FAILURE);
    }
    signal(SIGHUP, SIG_IGN);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    closefrom(STDERR_FILENO + 1);
    if (task->is_for_guest || !task->is_plan) {
        worker_lower_priority();
    }

    struct evbuffer *output = evbuffer_new();
    evbuffer_add_cb(output, write_when_large, NULL);
    task->produce(task->input, output);
    write_all(output);
    _exit(EXIT_SUCCESS);
}

static void finish_child(Tasks *tasks, Child *child, int status)
{
    event_free(child->event);
    close(child->pipe);
    LL_DELETE(tasks->children, child);

    Error failure;
    error_set(&failure, ERROR_UNAVAILABLE,
              "the process that worked on the answer was ended before it was done; try again");
    child->task.deliver(child->task.context, child->output, status == 0 ? NULL : &failure);
    evbuffer_free(child->output);
    free(child);
}

/* The pipe closes just before the child exits. A child with a low priority may take long to exit,
 * so the loop polls for it. */
static void reap_child(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    Child *child = context;
    Tasks *tasks = child->owner;
    int status = -1;
    if (waitpid(child->pid, &status, WNOHANG) == 0) {
        event_del(child->event);
        evtimer_assign(child->event, tasks->loop, reap_child, child);
        timer_start(child->event, REAP_PAUSE_MS);
        return;
    }
    finish_child(tasks, child, status);
    tasks->on_room(tasks->context);
}

/* evbuffer_read would take only 4 KiB for each turn of the loop. */
static void on_readable(evutil_socket_t pipe, short what, void *context)
{
    Child *child = context;
    char bytes[READ_SIZE];
    ssize_t size = read(pipe, bytes, sizeof(bytes));
    if (size > 0) {
        evbuffer_add(child->output, bytes, (size_t)size);
        if (child->task.take_part != NULL) {
            child->task.take_part(child->task.context, child->output);
        }
    } else if (size == 0 || errno != EINTR) {
        reap_child(pipe, what, child);
    }
}

static bool start_child(Tasks *tasks, const Task *task)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return false;
    }
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
    pid_t parent = getpid();
    int64_t began_ms = clock_monotonic_ms();
    pid_t pid = fork();
    if (pid == 0) {
        run_as_child(task, ends[1], parent);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    if (task->is_for_guest) {
        timer_start(tasks->rest, (clock_monotonic_ms() - began_ms) * REST_PER_FORK);
    }
    Child *child = memory_new(1, sizeof(*child));
    *child = (Child){tasks, *task, pid, ends[0], .output = evbuffer_new()};
    child->event = event_new(tasks->loop, ends[0], EV_READ | EV_PERSIST, on_readable, child);
    event_add(child->event, NULL);
    LL_PREPEND(tasks->children, child);
    return true;
}

void task_run(Tasks *tasks, const Task *task)
{
    if (task->is_slow && start_child(tasks, task)) {
        return;
    }
    struct evbuffer *output = evbuffer_new();
    Error failure;
    if (task->changes_engine) {
        error_set(&failure, ERROR_UNAVAILABLE,
                  "cannot start a process to work on the answer: %s; try again", strerror(errno));
    } else {
        task->produce(task->input, output);
    }
    task->deliver(task->context, output, task->changes_engine ? &failure : NULL);
    evbuffer_free(output);
}

void tasks_free(Tasks *tasks)
{
    while (tasks->children != NULL) {
        kill(tasks->children->pid, SIGKILL);
        while (waitpid(tasks->children->pid, NULL, 0) < 0 && errno == EINTR) {
        }
        finish_child(tasks, tasks->children, -1);
    }
    event_free(tasks->rest);
    free(tasks);
}
