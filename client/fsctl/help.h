/* Help, made from the table of commands. */
#pragma once

#include "client/fsctl/command.h"
#include "lib/common/text.h"

/* What holds for every command, as sentences ended by NULL. */
extern const char *const help_notes[];

/* Lists the commands: all of them, or those about `subject` unless it is NULL. */
void help_print_overview(FILE *stream, const char *subject);

/* One line, such as "fsctl backup FILE [OPTION]...". The caller frees it. */
TextBuffer help_usage(const Command *command);

void help_print_command(const Command *command);
