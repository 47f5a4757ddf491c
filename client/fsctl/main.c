/* fsctl: parses the command line, opens the connection, and runs the command. The parser finds the
 * command, and stores each argument as JSON, as framework/command.h describes. */
#include <errno.h>
#include <limits.h>
#include <strings.h>

#include "client/fsctl/command_list.h"
#include "lib/common/name.h"
#include "lib/common/number.h"
#include "lib/common/units.h"
#include "lib/engine/model/job.h"
#include "proto/codec/message.h"

/* ---- Turning one argument into JSON ---- */

typedef bool NumberParser(const char *text, int64_t *number, Error *error);

static bool parse_job_state(const char *text, int64_t *state, Error *error)
{
    for (*state = JOB_PENDING; *state <= JOB_REQUEUED; (*state)++) {
        if (strcasecmp(text, job_state_name((JobState)*state)) == 0) {
            return true;
        }
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%s' is not a state; choose from pending, running, suspended, finished, "
                "cancelled, lost, requeued",
                text);
}

static bool parse_time_above_zero(const char *text, int64_t *time, Error *error)
{
    return units_parse_time(text, time, error) &&
           (*time > 0 ||
            FAIL(error, ERROR_INVALID_ARGUMENT, "give a time after the first second of 1970"));
}

static NumberParser *const number_parsers[VALUE_SETTING + 1] = {
    [VALUE_COUNT] = units_parse_count,
    [VALUE_INTEGER] = units_parse_integer,
    [VALUE_DURATION] = units_parse_duration,
    [VALUE_TIME] = units_parse_time,
    [VALUE_TIME_ABOVE_ZERO] = parse_time_above_zero,
    [VALUE_MEMORY] = units_parse_memory,
    [VALUE_CORE_HOURS] = number_parse_typed_core_hours,
    [VALUE_JOB_STATE] = parse_job_state,
};

static json_t *parse_names(const char *text)
{
    json_t *names = json_array();
    while (*text != '\0') {
        text += strspn(text, ", ");
        size_t length = strcspn(text, ",");
        size_t trimmed = length;
        while (trimmed > 0 && text[trimmed - 1] == ' ') {
            trimmed--;
        }
        if (trimmed > 0) {
            json_array_append_new(names, json_stringn(text, trimmed));
        }
        text += length;
    }
    return names;
}

static json_t *parse_setting(const char *text, Error *error)
{
    const char *equals = strchr(text, '=');
    if (equals == NULL) {
        error_set(error, ERROR_INVALID_ARGUMENT,
                  "'%s' has no value; write KEY=VALUE, such as order.policy=fifo", text);
        return NULL;
    }
    return json_pack("[{ss%ss}]", "key", text, (size_t)(equals - text), "value", equals + 1);
}

/* Cuts `item` at its equals sign. The daemon checks the name. */
static json_t *parse_resource(ValueKind kind, char *item, Error *error)
{
    const char *name = strsep(&item, "=");
    if (kind == VALUE_WEIGHTS) {
        Fraction weight;
        bool is_valid = item != NULL
                            ? units_parse_fraction(item, &weight, error)
                            : FAIL(error, ERROR_INVALID_ARGUMENT,
                                   "'%s' has no weight; write NAME=W, such as gpu:a100=8", name);
        return is_valid ? json_pack("{ssss}", "name", name, "weight", item) : NULL;
    }
    int64_t amount = 1;
    NumberParser *parse =
        resource_name_common(name) == RESOURCE_MEMORY ? units_parse_memory : units_parse_count;
    if (item != NULL && !parse(item, &amount, error)) {
        return NULL;
    }
    return json_pack("{sssI}", "name", name, "amount", (json_int_t)amount);
}

static json_t *parse_resources(ValueKind kind, const char *text, Error *error)
{
    json_t *resources = json_array();
    char *copy = memory_copy_text(text);
    for (char *rest = copy; rest != NULL && resources != NULL;) {
        json_t *resource = parse_resource(kind, strsep(&rest, ","), error);
        if (json_array_append_new(resources, resource) != 0) {
            json_decref(resources);
            resources = NULL;
        }
    }
    free(copy);
    return resources;
}

static json_t *parse_text(ValueKind kind, const char *text, Error *error)
{
    const char *fault =
        (kind == VALUE_HOST_LIST ? host_list_text_fault : text_fault)(text, strlen(text));
    if (fault != NULL) {
        error_set(error, ERROR_INVALID_ARGUMENT, "the text %s", fault);
        return NULL;
    }
    Fraction fraction;
    bool is_fraction =
        kind == VALUE_FRACTION || (kind == VALUE_FRACTION_OR_NONE && strcmp(text, "none") != 0);
    if (is_fraction && !units_parse_fraction(text, &fraction, error)) {
        return NULL;
    }
    if (kind == VALUE_NAMES) {
        return parse_names(text);
    }
    if (kind == VALUE_AMOUNTS || kind == VALUE_WEIGHTS) {
        return parse_resources(kind, text, error);
    }
    if (kind == VALUE_TEXTS) {
        return json_pack("[s]", text);
    }
    return kind == VALUE_SETTING ? parse_setting(text, error) : json_string(text);
}

static json_t *parse_value(Arguments *arguments, ValueKind kind, const char *text, Error *error)
{
    if (kind == VALUE_NONE) {
        return json_true();
    }
    /* The API reads empty text as "not given", which would hide an unset shell variable. */
    if (text_has_only(text, kind == VALUE_NAMES ? ", " : "")) {
        error_set(error, ERROR_INVALID_ARGUMENT, "it is empty; give a value");
        return NULL;
    }
    if (kind == VALUE_PATH) {
        arguments->paths[arguments->path_count] = text;
        return json_integer((json_int_t)arguments->path_count++);
    }
    NumberParser *parse_number = number_parsers[kind];
    if (parse_number == NULL) {
        return parse_text(kind, text, error);
    }
    int64_t number = 0;
    return parse_number(text, &number, error) ? json_integer(number) : NULL;
}

/* Returns the object that holds the last part of a path such as "edit.capacity.cores", and creates
 * any missing objects. Advances `*path` to that last part. */
static json_t *ensure_parent(json_t *object, const char **path)
{
    for (const char *dot = strchr(*path, '.'); dot != NULL; dot = strchr(*path, '.')) {
        size_t length = (size_t)(dot - *path);
        if (json_object_getn(object, *path, length) == NULL) {
            json_object_setn_new(object, *path, length, json_object());
        }
        object = json_object_getn(object, *path, length);
        *path = dot + 1;
    }
    return object;
}

static const json_t *find_argument(const Arguments *arguments, const Parameter *parameter)
{
    const json_t *value = arguments->json;
    for (const char *path = parameter->path; *path != '\0'; path += *path == '.') {
        size_t length = strcspn(path, ".");
        value = json_object_getn(value, path, length);
        path += length;
    }
    return value;
}

/* Sets the value at the parameter's path, or appends to a list there. `text` is NULL for a flag. */
static bool set_argument_value(Arguments *arguments, const Parameter *parameter, const char *text,
                               Error *error)
{
    const char *key = parameter->path;
    json_t *parent = ensure_parent(arguments->json, &key);
    json_t *earlier = json_object_get(parent, key);
    if (earlier != NULL && !json_is_array(earlier) && parameter->kind != VALUE_NONE) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it is given twice; give it once");
    }
    json_t *value = parse_value(arguments, parameter->kind, text, error);
    if (json_is_array(earlier) && value != NULL) {
        json_array_extend(earlier, value);
        json_decref(value);
    } else if (value != NULL) {
        json_object_set_new(parent, key, value);
    }
    return value != NULL;
}

/* ---- Reading the words of the command line ---- */

/* Borrows text from argv. */
typedef struct {
    char **next;            /* the words yet to be read, ended by NULL */
    const Command *command; /* NULL if the words name no whole command */
    const char *noun;       /* the first word of a command such as "job show"; or NULL */
    Arguments arguments;
    Arguments globals;
    bool has_option;
    bool wants_help;
} CommandLine;

static ShortText first_word(const char *text)
{
    return units_format("%.*s", (int)strcspn(text, " ="), text);
}

static ShortText help_hint(const CommandLine *line)
{
    const char *topic = line->command != NULL ? line->command->name : line->noun;
    return units_format("see fsctl help%s%s", topic != NULL ? " " : "", topic != NULL ? topic : "");
}

/* A Suggestion does not copy names, and `name` is temporary. So `best` keeps the best name. */
static void consider_name(Suggestion *suggestion, ShortText name, ShortText *best)
{
    suggestion_consider(suggestion, name.text);
    if (suggestion->best == name.text) {
        *best = name;
        suggestion->best = best->text;
    }
}

/* Finds what was meant by a verb without its noun ("submit"), or by the two words in the wrong
 * order ("submit job"). */
static const Command *find_by_verb(const char *verb, const char *next_word)
{
    const Command *found = NULL;
    for (const Command *at = command_next(NULL); at != NULL; at = command_next(at)) {
        if (*verb != '\0' && strcmp(command_verb(at), verb) == 0 &&
            (found == NULL || (next_word != NULL && command_has_noun(at, next_word)))) {
            found = at;
        }
    }
    return found;
}

static bool parse_command_word(CommandLine *line, const char *word, Error *error)
{
    Suggestion suggestion = {.typed = word};
    ShortText best;
    for (const Command *at = command_next(NULL); at != NULL; at = command_next(at)) {
        if (line->noun != NULL && !command_has_noun(at, line->noun)) {
            continue;
        }
        const char *rest = at->name + (line->noun != NULL ? strlen(line->noun) + 1 : 0);
        if (strcmp(word, rest) == 0) {
            line->command = at;
            return true;
        }
        if (line->noun == NULL && command_has_noun(at, word)) {
            line->noun = word;
            return true;
        }
        consider_name(&suggestion, first_word(rest), &best);
    }
    const Command *meant = line->noun == NULL ? find_by_verb(word, *line->next) : NULL;
    if (meant != NULL) {
        suggestion.best = meant->name;
    }
    error_set(error, ERROR_INVALID_ARGUMENT, "unknown command '%s%s%s'",
              line->noun != NULL ? line->noun : "", line->noun != NULL ? " " : "", word);
    suggestion_explain(&suggestion, help_hint(line).text, error);
    return false;
}

static bool store_argument(Arguments *arguments, const Parameter *parameter, const char *text,
                           Error *error)
{
    return set_argument_value(arguments, parameter, text, error) ||
           FAIL_IN(error, "%s", first_word(parameter->usage).text);
}

static bool parse_word(CommandLine *line, const char *word, Error *error)
{
    const Command *command = line->command;
    if (command == NULL && strcmp(word, "help") == 0) {
        line->wants_help = true;
        return true;
    }
    if (command == NULL) {
        return parse_command_word(line, word, error);
    }
    PARAMETERS_FOREACH(at, command) {
        if (!parameter_is_option(at) && find_argument(&line->arguments, at) == NULL) {
            return store_argument(&line->arguments, at, word, error);
        }
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT, "unexpected argument '%s'; %s", word,
                help_hint(line).text);
}

static const Parameter *find_option(const Command *command, Suggestion *suggestion, ShortText *best)
{
    PARAMETERS_FOREACH(at, command) {
        if (parameter_is_option(at)) {
            ShortText name = first_word(at->usage);
            if (strcmp(name.text, suggestion->typed) == 0) {
                return at;
            }
            consider_name(suggestion, name, best);
        }
    }
    return NULL;
}

static bool parse_option_value(CommandLine *line, Arguments *arguments, const Parameter *option,
                               const char *attached, Error *error)
{
    if (option->kind == VALUE_NONE) {
        return attached == NULL
                   ? store_argument(arguments, option, NULL, error)
                   : FAIL(error, ERROR_INVALID_ARGUMENT, "%s takes no value", option->usage);
    }
    if (attached != NULL) {
        return store_argument(arguments, option, attached + 1, error);
    }
    if (*line->next == NULL || text_starts_with(*line->next, "--")) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s needs a value, as in %s",
                    first_word(option->usage).text, option->usage);
    }
    return store_argument(arguments, option, *line->next++, error);
}

static bool parse_option(CommandLine *line, const char *word, Error *error)
{
    ShortText name = first_word(strcmp(word, "-h") == 0 ? "--help" : word);
    Suggestion suggestion = {.typed = name.text};
    ShortText best;
    const Parameter *option = find_option(&global_options, &suggestion, &best);
    if (option != NULL) {
        return parse_option_value(line, &line->globals, option, strchr(word, '='), error);
    }
    option = line->command != NULL ? find_option(line->command, &suggestion, &best) : NULL;
    if (option != NULL) {
        line->has_option = line->has_option || option->role == OPTIONAL;
        return parse_option_value(line, &line->arguments, option, strchr(word, '='), error);
    }
    error_set(error, ERROR_INVALID_ARGUMENT, "unknown option '%s'", name.text);
    suggestion_explain(&suggestion, help_hint(line).text, error);
    return false;
}

static bool check_required_arguments(const CommandLine *line, Error *error)
{
    const Command *command = line->command;
    PARAMETERS_FOREACH(at, command) {
        bool is_needed = at->role == REQUIRED || (at->role == REQUIRED_UNLESS_DRY_RUN &&
                                                  !arguments_have(&line->arguments, "dry_run"));
        if (is_needed && find_argument(&line->arguments, at) == NULL) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "%s needs %s; %s", command->name, at->usage,
                        help_hint(line).text);
        }
    }
    return !command->needs_an_option || line->has_option ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "%s needs an option that says what; %s",
                command->name, help_hint(line).text);
}

/* After a failure, `globals` has the options that came before the mistake. It also has --json from
 * any position, so that the error can be printed as JSON. */
static bool command_line_parse(CommandLine *line, int argc, char **argv, Error *error)
{
    *line = (CommandLine){
        .next = argv + 1, .arguments.json = json_object(), .globals.json = json_object()};
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], "--json") == 0) {
            json_object_set_new(line->globals.json, "json", json_true());
        }
    }
    bool takes_options = true;
    while (*line->next != NULL) {
        const char *word = *line->next++;
        bool is_option = takes_options && word[0] == '-' && word[1] != '\0';
        if (is_option && strcmp(word, "--") == 0) {
            takes_options = false;
        } else if (is_option ? !parse_option(line, word, error) : !parse_word(line, word, error)) {
            return false;
        }
    }
    line->wants_help = arguments_take_flag(&line->globals, "help") || line->wants_help;
    return line->command == NULL || line->wants_help || check_required_arguments(line, error);
}

/* ---- Running the command ---- */

static Fairshare *open_client(Arguments *globals)
{
    static const struct {
        const char *name;
        FairshareOption option;
    } options[] = {
        {"ca", FAIRSHARE_CA},
        {"token_file", FAIRSHARE_TOKEN_FILE},
        {"certificate", FAIRSHARE_CERTIFICATE},
        {"key", FAIRSHARE_KEY},
        {"munge_socket", FAIRSHARE_MUNGE_SOCKET},
    };
    Fairshare *client = memory_require(fairshare_open(arguments_take_path(globals, "socket")));
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *value = arguments_take_path(globals, options[i].name);
        if (fairshare_set_option(client, options[i].option, value) != FAIRSHARE_OK) {
            memory_exhausted();
        }
    }
    return client;
}

static void print_daemon_warnings(const Fairshare *client, ExitStatus status)
{
    if (fairshare_staleness(client) != NULL) {
        Error warning;
        error_set(&warning, ERROR_NONE, "the answer may be stale: %s", fairshare_staleness(client));
        print_warning(warning.message);
    }
    print_warning(status == EXIT_DONE ? fairshare_warning(client) : NULL);
}

static bool run_command(Session *session, CommandLine *line, Error *error)
{
    const Command *command = line->command;
    session->client = open_client(&line->globals);
    OptionalAmount timeout = arguments_take_amount(&line->globals, "timeout");
    if (timeout.given || command->timeout > 0) {
        int milliseconds = (int)amount_min(amount_or(timeout, command->timeout) * 1000, INT_MAX);
        fairshare_set_timeout(session->client, milliseconds > 0 ? milliseconds : FAIRSHARE_FOREVER);
    }
    session->is_dry_run = arguments_have(&line->arguments, "dry_run");
    line->arguments.command = command;
    return (command->run != NULL ? command->run : command_call)(session, &line->arguments, error);
}

static bool run(Session *session, CommandLine *line, Error *error)
{
    if (arguments_take_flag(&line->globals, "version")) {
        puts("fsctl " FAIRSHARED_VERSION);
    } else if (line->command == NULL && !line->wants_help && session->prints_json) {
        return FAIL_USAGE(session, error, "the command is missing or incomplete; see fsctl help");
    } else if (line->command == NULL) {
        help_print_overview(line->wants_help ? stdout : stderr, line->noun);
        session->status = line->wants_help ? EXIT_DONE : EXIT_USAGE;
    } else if (line->wants_help) {
        help_print_command(line->command);
    } else {
        return run_command(session, line, error);
    }
    return true;
}

int main(int argc, char **argv)
{
    /* With its own allocator, jansson would drop values silently when memory runs out. */
    json_set_alloc_funcs(memory_allocate, free);
    CommandLine line;
    Error error;
    bool is_valid = command_line_parse(&line, argc, argv, &error);
    Arena arena = {0};
    Session session = {.arena = &arena, .prints_json = arguments_take_flag(&line.globals, "json")};
    if (!(is_valid ? run(&session, &line, &error) : session_fail_usage(&session))) {
        session_print_error(&session, &error);
        session.status = session.status != EXIT_DONE ? session.status : EXIT_REFUSED;
    }
    if (session.client != NULL && !line.command->is_about_daemon) {
        print_daemon_warnings(session.client, session.status);
    }
    session_close(&session);
    arena_free(&arena);
    json_decref(line.arguments.json);
    json_decref(line.globals.json);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "fsctl: cannot write the output: %s\n", strerror(errno));
        return EXIT_REFUSED;
    }
    return (int)session.status;
}
