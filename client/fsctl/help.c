#include "client/fsctl/help.h"

#include "client/fsctl/command_line.h"
#include "client/fsctl/command_list.h"
#include "client/fsctl/output/display.h"

enum {
    TEXT_COLUMN = 26,
};

const char *const help_notes[] = {
    "A TIME is 2026-07-01T08:00:00Z, a date, or epoch seconds; all times are UTC.",
    "A DATE is a TIME, but a day alone begins in allocation.time_zone.",
    "Core-hours are written 1500, 0.5, 500k, 12M or 12,000,000.",
    "A LENGTH of time is seconds, 90m, 3d or [D-]HH:MM:SS.",
    "Exit status: 0 done, 1 refused or failed, 2 wrong usage, 3 daemon not reachable.",
    NULL,
};

static void print_entry(FILE *stream, const char *name, const char *text)
{
    int column = fprintf(stream, "  %-*s ", TEXT_COLUMN - 3, name);
    print_wrapped(stream, text, column, TEXT_COLUMN);
}

static void print_parameters(FILE *stream, const Command *command)
{
    for (const Parameter *at = parameter_next(command, NULL); at;
         at = parameter_next(command, at)) {
        print_entry(stream, at->usage, at->help);
    }
}

void help_print_overview(FILE *stream, const char *noun)
{
    fputs("Usage: fsctl [--socket ADDRESS] [--json] COMMAND\n", stream);
    fputs(noun != NULL ? "\nCommands:\n" : "", stream);
    for (const Command *at = command_next(NULL); at != NULL; at = command_next(at)) {
        if (noun == NULL && command_heading(at) != NULL) {
            fprintf(stream, "\n%s:\n", command_heading(at));
        }
        if (noun == NULL || command_has_noun(at, noun)) {
            print_entry(stream, at->name, at->summary);
        }
    }
    if (noun == NULL) {
        fputs("\nOptions of every command:\n", stream);
        print_parameters(stream, &global_options);
        fputs("\nThe config file is $FAIRSHARED_CLIENT_CONFIG, or else\n" FAIRSHARED_CLIENT_CONFIG
              ".\n\n",
              stream);
        for (const char *const *note = help_notes; *note != NULL; note++) {
            fprintf(stream, "%s\n", *note);
        }
    }
    fputs("\nfsctl help COMMAND describes one, with examples.\n", stream);
}

TextBuffer help_usage(const Command *command)
{
    TextBuffer usage = {0};
    bool has_options = false;
    text_append(&usage, "fsctl %s", command->name);
    for (const Parameter *at = parameter_next(command, NULL); at;
         at = parameter_next(command, at)) {
        if (at->role == REQUIRED || at->role == REQUIRED_UNLESS_DRY_RUN) {
            text_append(&usage, " %s", at->usage);
        } else if (!parameter_is_option(at)) {
            text_append(&usage, " [%s]", at->usage);
        } else {
            has_options = true;
        }
    }
    if (has_options) {
        text_append(&usage, command->needs_a_change ? " OPTION..." : " [OPTION]...");
    }
    text_append(&usage, "\n");
    return usage;
}

void help_print_command(const Command *command)
{
    TextBuffer usage = help_usage(command);
    printf("Usage: %s", usage.items);
    ARRAY_FREE(usage);
    print_wrapped(stdout, command->summary, 0, 0);
    if (command->details != NULL) {
        putchar('\n');
        print_wrapped(stdout, command->details, 0, 0);
    }
    if (command->parameters[0] != NULL) {
        putchar('\n');
        print_parameters(stdout, command);
    }
    puts("\nExamples:");
    for (const char *line = command->examples; *line != '\0'; line = strchr(line, '\n') + 1) {
        printf("  %.*s\n", (int)strcspn(line, "\n"), line);
    }
}
