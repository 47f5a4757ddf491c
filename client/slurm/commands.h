/* The commands. libslurm is open when they are called. */
#pragma once

#include "client/slurm/options.h"

/* Returns when a stop is wanted, having let go. It outlasts any outage of Slurm or fairshared. */
bool command_run(const Options *options, Error *error);

/* Prints its findings, and fails if one of them prevents steering. */
bool command_check(const Options *options, Error *error);

bool command_diff(const Options *options, Error *error);
bool command_steer(const Options *options, Error *error);
bool command_let_go(const Options *options, Error *error);
