/* Reads the command line: finds the command, and gathers its arguments. */
#pragma once

#include "client/fsctl/command.h"

/* The options that every command takes, before or after its name. */
extern const Command global_options;

typedef struct {
    const Command *command; /* NULL until the words name one */
    const char *subject;    /* the first of two words, such as "job"; or NULL */
    Arguments arguments;
    Arguments globals;
    bool wants_help;
} CommandLine;

/* On failure, the options before the fault have been read, and so has --json wherever it is. Call
 * command_line_free either way. */
bool command_line_parse(CommandLine *line, int argc, char **argv, Error *error);
void command_line_free(CommandLine *line);

/* Whether the command's name begins with the word `subject`, and has another. */
bool command_is_about(const Command *command, const char *subject);

static inline bool parameter_is_option(const Parameter *parameter)
{
    return parameter->usage[0] == '-';
}
