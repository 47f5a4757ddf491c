/* What a command of fsctl is: its words, its parameters, and the request that they fill in.
 *
 * Arguments become JSON, at the path that each parameter names, and the JSON becomes the request.
 * So most commands are a table entry and a function that prints the response. */
#pragma once

#include "client/fsctl/session.h"

typedef enum {
    VALUE_NONE, /* a flag, which sets true */
    VALUE_TEXT,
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
    VALUE_PATH,    /* any bytes, so it is kept beside the JSON: see Arguments */
    VALUE_NAMES,   /* separated by commas; may be repeated */
    VALUE_TEXTS,   /* may be repeated */
    VALUE_SETTING, /* KEY=VALUE; may be repeated */
} ValueKind;

typedef enum {
    OPTIONAL,
    REQUIRED,
    REQUIRED_IN_EARNEST, /* optional with --dry-run */
    QUALIFIER,           /* optional, and says where or when: by itself it changes nothing */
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

/* A VALUE_PATH parameter puts its position in `paths` into the JSON. */
typedef struct {
    json_t *json;
    const char *paths[PATHS_MAX];
    size_t path_count;
} Arguments;

typedef struct Command {
    const char *name; /* one or two words */
    const char *summary;
    const char *details;  /* or NULL */
    const char *examples; /* lines, each ended by a line feed */
    const Parameter *parameters[PARAMETER_GROUPS_MAX];
    bool needs_a_change;  /* at least one option that is OPTIONAL */
    bool is_about_daemon; /* that answers, so a standby's answer needs no warning */

    const ProtobufCMessageDescriptor *request;
    /* NULL makes the call and prints the response. */
    ExitStatus (*run)(Session *session, const struct Command *command, Arguments *arguments);
    Printer *print;     /* or NULL */
    Printer *print_csv; /* for a command that has CSV_OPTION */
    const char *done;   /* printed on success, followed by the request's `name`; or NULL */
} Command;

#define REQUEST(name) (&fairshare__v1__##name##_request__descriptor)

/* The command after `previous`, or the first for NULL. */
const Command *command_next(const Command *previous);

/* Likewise for a command's parameters. */
const Parameter *parameter_next(const Command *command, const Parameter *previous);

/* The heading that help puts above the command, or NULL if it goes on from the one before. */
const char *command_heading(const Command *command);

/* What a command does when it has no `run`. */
ExitStatus command_call(Session *session, const Command *command, Arguments *arguments);

/* Takes the flag of CSV_OPTION, and reports wrong usage if --json is given too. */
ExitStatus arguments_take_csv(Arguments *arguments, const Session *session, bool *prints_csv);

bool arguments_have(const Arguments *arguments, const char *name);

/* Removes a member that is for fsctl and not for the request. Returns whether it was there. */
bool arguments_take_flag(Arguments *arguments, const char *name);
OptionalAmount arguments_take_amount(Arguments *arguments, const char *name);
const char *arguments_take_path(Arguments *arguments, const char *name);
