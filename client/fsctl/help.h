/* Help, made from the table of commands. */
#pragma once

#include "client/fsctl/command.h"

/* Lists the commands: all of them, or those about `subject` unless it is NULL. */
void help_print_overview(FILE *stream, const char *subject);

void help_print_command(const Command *command);
