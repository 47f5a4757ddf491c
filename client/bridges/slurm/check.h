/* The `check` command: says what to change in Slurm and in fairshared before the bridge runs. */
#pragma once

#include "client/bridges/core/bridge.h"
#include "client/bridges/slurm/source.h"

/* Reads Slurm into the empty `slurm`, and prints the findings. Fails if one of them calls for a
 * change.  */
bool command_check(SlurmState *slurm, const BridgeOptions *options, Error *error);
