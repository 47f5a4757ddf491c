/* The list of all commands, and the help that is made from it. Each file of commands/ defines a
 * part of the list. The help and the manual show the commands in the order of this list. */
#pragma once

#include "client/fsctl/framework/command.h"
#include "lib/common/text.h"

/* Returns the command after `previous`, or the first if that is NULL. NULL follows the last. */
const Command *command_next(const Command *previous);

/* Returns the heading of the section that begins with this command, or NULL if none does. */
const char *command_heading(const Command *command);

/* The options that every command takes, before or after its name. */
extern const Command global_options;

/* Sentences that apply to every command. NULL follows the last. */
extern const char *const help_notes[];

/* Lists the commands whose first word is `noun`, or all commands if that is NULL. */
void help_print_overview(FILE *stream, const char *noun);

/* Returns one line, such as "fsctl backup FILE [OPTION]...". The caller frees it. */
TextBuffer help_usage(const Command *command);

void help_print_command(const Command *command);
