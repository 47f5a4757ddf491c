/* The fairshared beside the benchmark, with its files in the working directory. Unlike a replay's
 * private daemon it can be killed and started again, and can run on the real clock. */
#pragma once

#include <sys/types.h>

#include "lib/common/units.h"
#include "tests/benchmark/site/calls.h"

typedef struct {
    const char *name; /* of its files */
    pid_t process;    /* or 0 */
    Caller caller;
} Server;

/* Returns once it answers. `time` is that of a manual clock, or 0 for the real one. */
bool server_start(Server *server, int64_t time);

/* As by a crash. Its files stay. */
void server_kill(Server *server);

/* Kills it, and removes its database. */
void server_remove(Server *server);

ShortText server_database(const Server *server);

/* Another connection, which the caller closes. */
Caller server_connect(const Server *server, Error *error);

/* Has fsctl print the whole queue to a file. */
bool server_print_queue(Server *server);
