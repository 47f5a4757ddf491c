/* The `diff` command: shows where Slurm's order of the pending jobs differs from fairshared's. */
#pragma once

#include "client/bridges/core/bridge.h"
#include "client/bridges/slurm/source.h"

/* Reads Slurm into the empty `slurm`, and lists up to `limit` jobs of each partition. */
bool command_diff(SlurmState *slurm, const BridgeOptions *options, size_t limit, Error *error);
