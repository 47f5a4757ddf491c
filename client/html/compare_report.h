/* The HTML report of a comparison. */
#pragma once

#include "client/fsctl/commands/compare_output.h"
#include "client/fsctl/commands/replay_input.h"

bool compare_report_write(const char *path, CompareReport report, const ReplayInput *input,
                          Error *error);
