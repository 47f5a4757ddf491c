/* job submit --dry-run. */
#pragma once

#include "client/fsctl/command.h"

/* For the arguments of job submit. */
ExitStatus preview_run(Session *session, const Arguments *arguments);
