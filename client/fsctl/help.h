/* Prints the help, which is made from the list of commands. */
#pragma once

#include "client/fsctl/framework/command.h"
#include "lib/common/text.h"

/* Sentences that apply to every command. NULL follows the last. */
extern const char *const help_notes[];

/* Lists the commands whose first word is `noun`, or all commands if that is NULL. */
void help_print_overview(FILE *stream, const char *noun);

/* Returns one line, such as "fsctl backup FILE [OPTION]...". The caller frees it. */
TextBuffer help_usage(const Command *command);

void help_print_command(const Command *command);
