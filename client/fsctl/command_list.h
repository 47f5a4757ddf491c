/* The list of all commands, in the order of the help and the manual. Each file of commands/
 * defines a part of it. */
#pragma once

#include "client/fsctl/framework/command.h"

/* Returns the command after `previous`, or the first if that is NULL. NULL follows the last. */
const Command *command_next(const Command *previous);

/* Returns the heading of the section that begins with this command, or NULL if none does. */
const char *command_heading(const Command *command);
