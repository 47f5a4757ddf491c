#include "daemon/os/worker.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

#include "lib/common/memory.h"

enum {
    NICENESS = 10 /* at 19, a read would get about 1% of a core beside a busy program */
};

struct Worker {
    pthread_t thread;
    sem_t has_begun;
    int wakeup; /* an eventfd, written when an item is done */
    struct event *wakeup_event;

    pthread_mutex_t mutex; /* guards what follows */
    pthread_cond_t has_work;
    WorkItem *waiting;
    WorkItem *done;
    bool is_stopping;
};

void worker_hand_back(Worker *worker, WorkItem *work)
{
    pthread_mutex_lock(&worker->mutex);
    DL_APPEND(worker->done, work);
    pthread_mutex_unlock(&worker->mutex);
    eventfd_write(worker->wakeup, 1);
}

static void *run_thread(void *context)
{
    Worker *worker = context;
    sem_post(&worker->has_begun);
    pthread_mutex_lock(&worker->mutex);
    while (!worker->is_stopping) {
        WorkItem *work = worker->waiting;
        if (work == NULL) {
            pthread_cond_wait(&worker->has_work, &worker->mutex);
            continue;
        }
        DL_DELETE(worker->waiting, work);
        pthread_mutex_unlock(&worker->mutex);
        work->perform(work);
        worker_hand_back(worker, work);
        pthread_mutex_lock(&worker->mutex);
    }
    pthread_mutex_unlock(&worker->mutex);
    return NULL;
}

static void finish_all(WorkItem *items, bool are_wanted)
{
    while (items != NULL) {
        WorkItem *next = items->next;
        if (items->finish != NULL) {
            items->finish(items, are_wanted);
        }
        items = next;
    }
}

static void on_wakeup(evutil_socket_t wakeup, UNUSED short what, void *context)
{
    Worker *worker = context;
    eventfd_read(wakeup, &(eventfd_t){0});
    pthread_mutex_lock(&worker->mutex);
    WorkItem *done = worker->done;
    worker->done = NULL;
    pthread_mutex_unlock(&worker->mutex);
    finish_all(done, true);
}

/* The thread blocks all signals, so that they go to the loop. The wait is for ASan: a starting
 * thread may hold a lock of its allocator, and a child forked just then would hang on that lock. */
static int start_thread(Worker *worker)
{
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int cause = pthread_create(&worker->thread, NULL, run_thread, worker);
    if (cause == 0) {
        sem_wait(&worker->has_begun);
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return cause;
}

Worker *worker_start(struct event_base *loop, Error *error)
{
    Worker *worker = memory_new(1, sizeof(*worker));
    *worker = (Worker){.mutex = PTHREAD_MUTEX_INITIALIZER, .has_work = PTHREAD_COND_INITIALIZER};
    sem_init(&worker->has_begun, 0, 0);
    worker->wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int cause = worker->wakeup < 0 ? errno : start_thread(worker);
    if (cause != 0) {
        error_set(error, ERROR_UNAVAILABLE, "cannot start a thread: %s", strerror(cause));
        evutil_closesocket(worker->wakeup);
        free(worker);
        return NULL;
    }
    worker->wakeup_event = event_new(loop, worker->wakeup, EV_READ | EV_PERSIST, on_wakeup, worker);
    event_add(worker->wakeup_event, NULL);
    return worker;
}

void worker_add(Worker *worker, WorkItem *work)
{
    pthread_mutex_lock(&worker->mutex);
    DL_APPEND(worker->waiting, work);
    pthread_cond_signal(&worker->has_work);
    pthread_mutex_unlock(&worker->mutex);
}

void worker_drop(Worker *worker, bool (*matches)(const WorkItem *work))
{
    WorkItem *dropped = NULL;
    pthread_mutex_lock(&worker->mutex);
    WorkItem *next = worker->waiting;
    worker->waiting = NULL;
    while (next != NULL) {
        WorkItem *work = next;
        next = work->next;
        WorkItem **list = matches(work) ? &dropped : &worker->waiting;
        DL_APPEND(*list, work);
    }
    pthread_mutex_unlock(&worker->mutex);
    finish_all(dropped, false);
}

void worker_stop(Worker *worker)
{
    if (worker == NULL) {
        return;
    }
    pthread_mutex_lock(&worker->mutex);
    worker->is_stopping = true;
    pthread_cond_signal(&worker->has_work);
    pthread_mutex_unlock(&worker->mutex);
    pthread_join(worker->thread, NULL);
    finish_all(worker->waiting, false);
    finish_all(worker->done, false);
    event_free(worker->wakeup_event);
    close(worker->wakeup);
    free(worker);
}

void worker_lower_priority(void)
{
    int lowered = nice(NICENESS); /* lowering needs no privilege, so it cannot fail */
    (void)lowered;
}
