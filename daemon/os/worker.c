#include "daemon/os/worker.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

#include "lib/common/memory.h"

struct Worker {
    pthread_t thread;
    sem_t has_begun;
    int bell; /* rung when a chore is done */
    struct event *rung;

    pthread_mutex_t mutex; /* guards what follows */
    pthread_cond_t has_work;
    WorkItem *waiting;
    WorkItem *done;
    bool is_stopping;
};

static void *work(void *context)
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
        pthread_mutex_lock(&worker->mutex);
        DL_APPEND(worker->done, work);
        eventfd_write(worker->bell, 1);
    }
    pthread_mutex_unlock(&worker->mutex);
    return NULL;
}

static void finish_all(WorkItem *chores, bool are_wanted)
{
    while (chores != NULL) {
        WorkItem *next = chores->next;
        chores->finish(chores, are_wanted);
        chores = next;
    }
}

static void on_bell(evutil_socket_t bell, short what, void *context)
{
    (void)what;
    Worker *worker = context;
    eventfd_t rings = 0;
    eventfd_read(bell, &rings);
    pthread_mutex_lock(&worker->mutex);
    WorkItem *done = worker->done;
    worker->done = NULL;
    pthread_mutex_unlock(&worker->mutex);
    finish_all(done, true);
}

/* Signals are the loop's business. The wait is for ASan: a thread that is starting may hold a lock
 * of its allocator, on which a child forked just then would hang. */
static int start_thread(Worker *worker)
{
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int cause = pthread_create(&worker->thread, NULL, work, worker);
    if (cause == 0) {
        sem_wait(&worker->has_begun);
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return cause;
}

Worker *worker_start(struct event_base *loop, Error *error)
{
    Worker *worker = memory_new(1, sizeof(*worker));
    sem_init(&worker->has_begun, 0, 0);
    pthread_mutex_init(&worker->mutex, NULL);
    pthread_cond_init(&worker->has_work, NULL);
    worker->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int cause = worker->bell < 0 ? errno : start_thread(worker);
    if (cause != 0) {
        error_set(error, ERROR_UNAVAILABLE, "cannot start a thread: %s", strerror(cause));
        evutil_closesocket(worker->bell);
        free(worker);
        return NULL;
    }
    worker->rung = event_new(loop, worker->bell, EV_READ | EV_PERSIST, on_bell, worker);
    event_add(worker->rung, NULL);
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
    event_free(worker->rung);
    close(worker->bell);
    free(worker);
}
