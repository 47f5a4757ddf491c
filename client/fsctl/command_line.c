#include "client/fsctl/command_line.h"

#include <strings.h>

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

static NumberParser *number_parser(ValueKind kind)
{
    static NumberParser *const parsers[VALUE_SETTING + 1] = {
        [VALUE_COUNT] = units_parse_count,
        [VALUE_INTEGER] = units_parse_integer,
        [VALUE_DURATION] = units_parse_duration,
        [VALUE_TIME] = units_parse_time,
        [VALUE_TIME_ABOVE_ZERO] = parse_time_above_zero,
        [VALUE_MEMORY] = units_parse_memory,
        [VALUE_CORE_HOURS] = number_parse_typed_core_hours,
        [VALUE_JOB_STATE] = parse_job_state,
    };
    return parsers[kind];
}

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

static json_t *parse_text(ValueKind kind, const char *text, Error *error)
{
    const char *fault = text_fault(text, strlen(text));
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
    if (text[strspn(text, kind == VALUE_NAMES ? ", " : "")] == '\0') {
        error_set(error, ERROR_INVALID_ARGUMENT, "it is empty; give a value");
        return NULL;
    }
    if (kind == VALUE_PATH) {
        arguments->paths[arguments->path_count] = text;
        return json_integer((json_int_t)arguments->path_count++);
    }
    NumberParser *parse_number = number_parser(kind);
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

typedef struct {
    CommandLine *line;
    char **next; /* ended by NULL */
    bool has_option;
    Error *error;
} Parser;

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

static bool parse_command_word(Parser *parser, const char *word)
{
    CommandLine *line = parser->line;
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
    const Command *meant = line->noun == NULL ? find_by_verb(word, *parser->next) : NULL;
    if (meant != NULL) {
        suggestion.best = meant->name;
    }
    error_set(parser->error, ERROR_INVALID_ARGUMENT, "unknown command '%s%s%s'",
              line->noun != NULL ? line->noun : "", line->noun != NULL ? " " : "", word);
    suggestion_explain(&suggestion, help_hint(line).text, parser->error);
    return false;
}

static bool store_argument(Parser *parser, Arguments *arguments, const Parameter *parameter,
                           const char *text)
{
    return set_argument_value(arguments, parameter, text, parser->error) ||
           FAIL_IN(parser->error, "%s", first_word(parameter->usage).text);
}

static bool parse_word(Parser *parser, const char *word)
{
    CommandLine *line = parser->line;
    const Command *command = line->command;
    if (command == NULL && strcmp(word, "help") == 0) {
        line->wants_help = true;
        return true;
    }
    if (command == NULL) {
        return parse_command_word(parser, word);
    }
    for (const Parameter *at = parameter_next(command, NULL); at;
         at = parameter_next(command, at)) {
        if (!parameter_is_option(at) && find_argument(&line->arguments, at) == NULL) {
            return store_argument(parser, &line->arguments, at, word);
        }
    }
    return FAIL(parser->error, ERROR_INVALID_ARGUMENT, "unexpected argument '%s'; %s", word,
                help_hint(line).text);
}

static const Parameter *find_option(const Command *command, Suggestion *suggestion, ShortText *best)
{
    for (const Parameter *at = parameter_next(command, NULL); at;
         at = parameter_next(command, at)) {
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

static bool parse_option_value(Parser *parser, Arguments *arguments, const Parameter *option,
                               const char *attached)
{
    if (option->kind == VALUE_NONE) {
        return attached == NULL ? store_argument(parser, arguments, option, NULL)
                                : FAIL(parser->error, ERROR_INVALID_ARGUMENT, "%s takes no value",
                                       option->usage);
    }
    if (attached != NULL) {
        return store_argument(parser, arguments, option, attached + 1);
    }
    if (*parser->next == NULL || strncmp(*parser->next, "--", 2) == 0) {
        return FAIL(parser->error, ERROR_INVALID_ARGUMENT, "%s needs a value, as in %s",
                    first_word(option->usage).text, option->usage);
    }
    return store_argument(parser, arguments, option, *parser->next++);
}

static bool parse_option(Parser *parser, const char *word)
{
    CommandLine *line = parser->line;
    ShortText name = first_word(strcmp(word, "-h") == 0 ? "--help" : word);
    Suggestion suggestion = {.typed = name.text};
    ShortText best;
    const Parameter *option = find_option(&global_options, &suggestion, &best);
    if (option != NULL) {
        return parse_option_value(parser, &line->globals, option, strchr(word, '='));
    }
    option = line->command != NULL ? find_option(line->command, &suggestion, &best) : NULL;
    if (option != NULL) {
        parser->has_option = parser->has_option || option->role == OPTIONAL;
        return parse_option_value(parser, &line->arguments, option, strchr(word, '='));
    }
    error_set(parser->error, ERROR_INVALID_ARGUMENT, "unknown option '%s'", name.text);
    suggestion_explain(&suggestion, help_hint(line).text, parser->error);
    return false;
}

static bool check_required_arguments(const Parser *parser)
{
    const CommandLine *line = parser->line;
    const Command *command = line->command;
    for (const Parameter *at = parameter_next(command, NULL); at;
         at = parameter_next(command, at)) {
        bool is_needed = at->role == REQUIRED || (at->role == REQUIRED_UNLESS_DRY_RUN &&
                                                  !arguments_have(&line->arguments, "dry_run"));
        if (is_needed && find_argument(&line->arguments, at) == NULL) {
            return FAIL(parser->error, ERROR_INVALID_ARGUMENT, "%s needs %s; %s", command->name,
                        at->usage, help_hint(line).text);
        }
    }
    return !command->needs_an_option || parser->has_option ||
           FAIL(parser->error, ERROR_INVALID_ARGUMENT, "%s needs an option that says what; %s",
                command->name, help_hint(line).text);
}

bool command_line_parse(CommandLine *line, int argc, char **argv, Error *error)
{
    *line = (CommandLine){.arguments.json = json_object(), .globals.json = json_object()};
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], "--json") == 0) {
            json_object_set_new(line->globals.json, "json", json_true());
        }
    }
    Parser parser = {.line = line, .next = argv + 1, .error = error};
    bool takes_options = true;
    while (*parser.next != NULL) {
        const char *word = *parser.next++;
        bool is_option = takes_options && word[0] == '-' && word[1] != '\0';
        if (is_option && strcmp(word, "--") == 0) {
            takes_options = false;
        } else if (is_option ? !parse_option(&parser, word) : !parse_word(&parser, word)) {
            return false;
        }
    }
    line->wants_help = arguments_take_flag(&line->globals, "help") || line->wants_help;
    return line->command == NULL || line->wants_help || check_required_arguments(&parser);
}

void command_line_free(CommandLine *line)
{
    json_decref(line->arguments.json);
    json_decref(line->globals.json);
}
