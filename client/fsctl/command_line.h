/* Parses the command line: finds the command, and stores its arguments as JSON.
 *
 * Call command_line_parse, run the command, and call command_line_free. A CommandLine borrows
 * text from argv. */
#pragma once

#include "client/fsctl/command_list.h"

typedef struct {
    const Command *command; /* NULL if the words name no whole command */
    const char *noun;       /* the first word of a command such as "job show"; or NULL */
    Arguments arguments;
    Arguments globals;
    bool wants_help;
} CommandLine;

/* After a failure, `globals` has the options that came before the mistake. It also has --json from
 * any position, so that the error can be printed as JSON. Call command_line_free even after a
 * failure. */
bool command_line_parse(CommandLine *line, int argc, char **argv, Error *error);
void command_line_free(CommandLine *line);
