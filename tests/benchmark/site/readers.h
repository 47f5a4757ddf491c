/* Clients that keep the daemon busy with long reads, each on a thread and a connection of its own.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "tests/benchmark/site/site.h"

enum {
    READER_COUNT = 4
};

typedef struct Reader {
    const char *name;
    bool (*read)(struct Reader *reader);
    Caller caller;
    Error error;
    int64_t start_time; /* on the daemon's clock */
    pthread_t thread;
    Samples times;
    bool has_failed;
    atomic_bool has_read;
    atomic_bool is_stopped;
} Reader;

typedef struct {
    Reader all[READER_COUNT];
} Readers;

/* A full listing, a forecast, a report and a backup, again and again. They must not move. */
void readers_start(Readers *readers, const BenchmarkSite *site);

/* Whether each has finished once, or has failed. */
bool readers_have_all_read(Readers *readers);

/* Waits for the reads in progress. The caller frees each reader's times. */
bool readers_stop(Readers *readers, Error *error);
