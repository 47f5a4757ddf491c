/* The HTML report of a comparison. */
#pragma once

#include "client/simulator/replay_files.h"
#include "client/views/compare_output.h"

bool compare_report_write(const char *path, CompareReport report, const ReplayInput *input,
                          Error *error);
