/* How a command of fsctl is declared and run.
 *
 * A Command lists its parameters. The parser stores each argument in a JSON object, at the path
 * that its parameter names, and that object becomes the request. So most commands are only a
 * table entry and a function that prints the response or one row of it. command_call does the rest.
 *
 * A command that needs more has a `run` function. That function first takes out the arguments
 * that are not fields of the request, with arguments_take_*. It then uses command_call, the steps
 * of command_call, or the functions of session.h. */
#pragma once

#include "client/fsctl/framework/session.h"
#include "client/fsctl/output/table.h"

typedef enum {
    VALUE_NONE, /* a flag, which sets true */
    VALUE_TEXT,
    VALUE_HOST_LIST, /* text of any length */
    VALUE_COUNT,
    VALUE_INTEGER,
    VALUE_FRACTION,
    VALUE_FRACTION_OR_NONE,
    VALUE_DURATION,
    VALUE_TIME,
    VALUE_TIME_ABOVE_ZERO, /* for a field in which 0 means "not given" */
    VALUE_MEMORY,
    VALUE_CORE_HOURS,
    VALUE_JOB_STATE,
    VALUE_PATH,    /* may be any bytes, so it is kept in Arguments.paths */
    VALUE_NAMES,   /* separated by commas; may be repeated */
    VALUE_TEXTS,   /* may be repeated */
    VALUE_AMOUNTS, /* NAME=N,... as NamedAmounts, N being 1 if left out; may be repeated */
    VALUE_WEIGHTS, /* NAME=FRACTION,... as NamedWeights; may be repeated */
    VALUE_SETTING, /* KEY=VALUE; may be repeated */
} ValueKind;

typedef enum {
    OPTIONAL,
    REQUIRED,
    REQUIRED_UNLESS_DRY_RUN,
    QUALIFIER, /* optional, and only selects a target or a time; see needs_an_option */
} ParameterRole;

typedef struct {
    const char *usage; /* "--cores N", "--held", or "ID" for one given by position */
    ValueKind kind;
    const char *path; /* such as "edit.capacity.cores" */
    ParameterRole role;
    const char *help;
} Parameter;

enum {
    PARAMETER_GROUPS_MAX = 3,
    PATHS_MAX = 8,
};

/* A group of parameters, ended by an empty one. */
#define PARAMETERS(...) ((const Parameter[]){__VA_ARGS__, {0}})

/* For a VALUE_PATH parameter, the JSON holds only the position of its text in `paths`. */
typedef struct {
    const struct Command *command;
    json_t *json;
    const char *paths[PATHS_MAX];
    size_t path_count;
} Arguments;

/* How to print a list in the response as a table. */
typedef struct {
    const char *field;    /* the name of the list in the response; NULL if there is no list */
    RowFiller *fill_row;  /* is called for each item */
    const char *if_empty; /* a line to print if there is no item; or NULL */

    /* Use instead of fill_row if the rows need the whole response, or are not one for each item. */
    void (*add_rows)(Table *table, const void *response);

    /* Prints the text after the table. Set it only for a list that comes in pages, whose command
     * has LIMIT_PARAMETERS. */
    void (*print_ending)(const void *last_page, int64_t count, bool is_at_limit);
    bool daemon_applies_limit; /* the request has the field `limit` */
} Listing;

typedef struct Command {
    const char *name; /* one or two words */
    const char *summary;
    const char *details;  /* or NULL */
    const char *examples; /* lines, each ended by a line feed */
    const Parameter *parameters[PARAMETER_GROUPS_MAX];
    bool needs_an_option; /* needs an OPTIONAL option; a QUALIFIER is not enough */
    bool is_about_daemon; /* if so, fsctl does not warn that an answer may be stale */

    const ProtobufCMessageDescriptor *request;
    int64_t timeout;    /* in seconds, unless --timeout is given; 0 for the library's default */
    const char *preset; /* a JSON object with fields that the request always has; or NULL */
    /* If NULL, command_call is used. The members below say what command_call does. */
    bool (*run)(Session *session, Arguments *arguments, Error *error);
    /* Two options that exclude each other, without their dashes. If the second is not a field of
     * the request, it only spells out what leaving out the first means. */
    const char *either[2];
    Listing list;
    Printer *print; /* is called after the list is printed; or NULL */
    /* Use instead of `print` if the text depends on the arguments, or needs another call. */
    void (*print_in_context)(const Session *session, const Arguments *arguments,
                             const void *response);
    Printer *print_csv; /* for a command that has CSV_OPTION */
    const char *done;   /* printed on success, followed by the request's `name`; or NULL */
    /* Whether the response, once printed, makes the exit status 1. May be NULL. */
    bool (*is_failure)(const void *response);
} Command;

#define REQUEST(name) (&fairshare__v1__##name##_request__descriptor)
#define RESPONSE(name) (&fairshare__v1__##name##_response__descriptor)

/* Returns the parameter after `previous`, or the first if that is NULL. NULL follows the last. */
const Parameter *parameter_next(const Command *command, const Parameter *previous);

#define PARAMETERS_FOREACH(parameter, command)                                                     \
    for (const Parameter *parameter = parameter_next(command, NULL); parameter != NULL;            \
         parameter = parameter_next(command, parameter))

/* Whether the parameter is named on the command line, and not given by position. */
static inline bool parameter_is_option(const Parameter *parameter)
{
    return parameter->usage[0] == '-';
}

/* Whether the command's name has two words, and the first is `noun`. */
bool command_has_noun(const Command *command, const char *noun);

/* The second word of the command's name, or "" if it has only one. */
const char *command_verb(const Command *command);

/* Makes the request from the arguments, calls the daemon and prints the response, with its
 * `warning` if it has one. A list that comes in pages is printed as one list. */
bool command_call(Session *session, Arguments *arguments, Error *error);

/* The steps of command_call. command_send calls command_make_request and returns the daemon's
 * response. Both return NULL on failure. */
void *command_make_request(Session *session, const Arguments *arguments, Error *error);
void *command_send(Session *session, const Arguments *arguments, Error *error);
void command_print(Session *session, const Arguments *arguments, const void *response);

bool arguments_have(const Arguments *arguments, const char *name);

/* Whether the number was given as 0. The API would read that as "not given". */
bool arguments_have_zero(const Arguments *arguments, const char *name);

/* Returns the argument's text without removing the argument, or NULL if it was not given. */
const char *arguments_text(const Arguments *arguments, const char *name);

/* Each removes an argument that is for fsctl and not for the request, and returns its value. */
bool arguments_take_flag(Arguments *arguments, const char *name);
OptionalAmount arguments_take_amount(Arguments *arguments, const char *name);
const char *arguments_take_path(Arguments *arguments, const char *name);

/* Moves the flag of CSV_OPTION to the session. It is wrong usage if --json is given too. */
bool arguments_take_csv(Arguments *arguments, Session *session, Error *error);

#define LIMIT_PARAMETERS                                                                           \
    PARAMETERS({"--limit N", VALUE_COUNT, "limit", OPTIONAL, "List at most N; 100 unless given."}, \
               {"--all", VALUE_NONE, "all", OPTIONAL, "List them all."})
