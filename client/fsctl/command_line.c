#include "client/fsctl/command_line.h"

#include "client/fsctl/values.h"
#include "lib/common/memory.h"
#include "lib/common/name.h"
#include "lib/common/units.h"

const Command global_options = {
    .parameters = {PARAMETERS(
        {"--socket ADDRESS", VALUE_PATH, "socket", OPTIONAL,
         "The daemon's socket, or tls://HOST:PORT, or a group's with commas between; else "
         "$FAIRSHARED_SOCKET, the config file's address, or " FAIRSHARED_SOCKET "."},
        {"--ca FILE", VALUE_PATH, "ca", OPTIONAL,
         "The authority that signed the daemon's certificate; else the system's."},
        {"--token-file FILE", VALUE_PATH, "token_file", OPTIONAL,
         "Prove who you are by this token; else by $FAIRSHARED_TOKEN."},
        {"--certificate FILE", VALUE_PATH, "certificate", OPTIONAL,
         "Or, over TLS, by this client certificate."},
        {"--key FILE", VALUE_PATH, "key", OPTIONAL, "Its key, unless that is in the same file."},
        {"--munge-socket PATH", VALUE_PATH, "munge_socket", OPTIONAL,
         "Of munged, which is asked over TLS if there is no other proof."},
        {"--json", VALUE_NONE, "json", OPTIONAL,
         "Print the reply as JSON, with amounts in core-seconds."},
        {"--timeout LENGTH", VALUE_DURATION, "timeout", OPTIONAL,
         "How long to wait for the daemon: 30 s unless given, and 0 for ever."},
        {"--help", VALUE_NONE, "help", OPTIONAL, "Describe a command, with examples."},
        {"--version", VALUE_NONE, "version", OPTIONAL, "Print the version."})},
};

typedef struct {
    CommandLine *line;
    char **next; /* ended by NULL */
    bool has_change;
    Error *error;
} Parser;

static ShortText first_word(const char *text)
{
    return units_format("%.*s", (int)strcspn(text, " ="), text);
}

bool command_is_about(const Command *command, const char *subject)
{
    size_t length = strlen(subject);
    return strncmp(command->name, subject, length) == 0 && command->name[length] == ' ';
}

static ShortText help_hint(const CommandLine *line)
{
    const char *topic = line->command != NULL ? line->command->name : line->subject;
    return units_format("see fsctl help%s%s", topic != NULL ? " " : "", topic != NULL ? topic : "");
}

/* Suggestion borrows its names, and these are made as they are considered. */
static void consider(Suggestion *suggestion, ShortText name, ShortText *best)
{
    suggestion_consider(suggestion, name.text);
    if (suggestion->best == name.text) {
        *best = name;
        suggestion->best = best->text;
    }
}

/* For a second word given without its first, or the two the wrong way round: "submit". */
static const Command *find_by_verb(const char *verb, const char *next_word)
{
    const Command *found = NULL;
    for (const Command *at = command_next(NULL); at != NULL; at = command_next(at)) {
        const char *space = strchr(at->name, ' ');
        if (space != NULL && strcmp(space + 1, verb) == 0 &&
            (found == NULL || (next_word != NULL && command_is_about(at, next_word)))) {
            found = at;
        }
    }
    return found;
}

static bool take_command_word(Parser *parser, const char *word)
{
    CommandLine *line = parser->line;
    Suggestion suggestion = {.typed = word};
    ShortText best;
    for (const Command *at = command_next(NULL); at != NULL; at = command_next(at)) {
        if (line->subject != NULL && !command_is_about(at, line->subject)) {
            continue;
        }
        const char *rest = at->name + (line->subject != NULL ? strlen(line->subject) + 1 : 0);
        if (strcmp(word, rest) == 0) {
            line->command = at;
            return true;
        }
        if (line->subject == NULL && command_is_about(at, word)) {
            line->subject = word;
            return true;
        }
        consider(&suggestion, first_word(rest), &best);
    }
    const Command *meant = line->subject == NULL ? find_by_verb(word, *parser->next) : NULL;
    if (meant != NULL) {
        suggestion.best = meant->name;
    }
    error_set(parser->error, ERROR_INVALID_ARGUMENT, "unknown command '%s%s%s'",
              line->subject != NULL ? line->subject : "", line->subject != NULL ? " " : "", word);
    suggestion_explain(&suggestion, help_hint(line).text, parser->error);
    return false;
}

static bool store(Parser *parser, Arguments *arguments, const Parameter *parameter,
                  const char *text)
{
    return value_store(arguments, parameter, text, parser->error) ||
           FAIL_IN(parser->error, "%s", first_word(parameter->usage).text);
}

static bool take_word(Parser *parser, const char *word)
{
    CommandLine *line = parser->line;
    const Command *command = line->command;
    if (command == NULL && strcmp(word, "help") == 0) {
        line->wants_help = true;
        return true;
    }
    if (command == NULL) {
        return take_command_word(parser, word);
    }
    for (const Parameter *at = parameter_next(command, NULL); at;
         at = parameter_next(command, at)) {
        if (!parameter_is_option(at) && value_find(&line->arguments, at) == NULL) {
            return store(parser, &line->arguments, at, word);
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
            consider(suggestion, name, best);
        }
    }
    return NULL;
}

static bool take_value(Parser *parser, Arguments *arguments, const Parameter *option,
                       const char *attached)
{
    if (option->kind == VALUE_NONE) {
        return attached == NULL ? store(parser, arguments, option, NULL)
                                : FAIL(parser->error, ERROR_INVALID_ARGUMENT, "%s takes no value",
                                       option->usage);
    }
    if (attached != NULL) {
        return store(parser, arguments, option, attached + 1);
    }
    if (*parser->next == NULL || strncmp(*parser->next, "--", 2) == 0) {
        return FAIL(parser->error, ERROR_INVALID_ARGUMENT, "%s needs a value, as in %s",
                    first_word(option->usage).text, option->usage);
    }
    return store(parser, arguments, option, *parser->next++);
}

static bool take_option(Parser *parser, const char *word)
{
    CommandLine *line = parser->line;
    ShortText name = first_word(strcmp(word, "-h") == 0 ? "--help" : word);
    Suggestion suggestion = {.typed = name.text};
    ShortText best;
    const Parameter *option = find_option(&global_options, &suggestion, &best);
    if (option != NULL) {
        return take_value(parser, &line->globals, option, strchr(word, '='));
    }
    option = line->command != NULL ? find_option(line->command, &suggestion, &best) : NULL;
    if (option != NULL) {
        parser->has_change = parser->has_change || option->role == OPTIONAL;
        return take_value(parser, &line->arguments, option, strchr(word, '='));
    }
    error_set(parser->error, ERROR_INVALID_ARGUMENT, "unknown option '%s'", name.text);
    suggestion_explain(&suggestion, help_hint(line).text, parser->error);
    return false;
}

static bool check_complete(const Parser *parser)
{
    const CommandLine *line = parser->line;
    const Command *command = line->command;
    for (const Parameter *at = parameter_next(command, NULL); at;
         at = parameter_next(command, at)) {
        bool is_needed = at->role == REQUIRED || (at->role == REQUIRED_IN_EARNEST &&
                                                  !arguments_have(&line->arguments, "dry_run"));
        if (is_needed && value_find(&line->arguments, at) == NULL) {
            return FAIL(parser->error, ERROR_INVALID_ARGUMENT, "%s needs %s; %s", command->name,
                        at->usage, help_hint(line).text);
        }
    }
    return !command->needs_a_change || parser->has_change ||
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
        } else if (is_option ? !take_option(&parser, word) : !take_word(&parser, word)) {
            return false;
        }
    }
    line->wants_help = arguments_take_flag(&line->globals, "help") || line->wants_help;
    return line->command == NULL || line->wants_help || check_complete(&parser);
}

void command_line_free(CommandLine *line)
{
    json_decref(line->arguments.json);
    json_decref(line->globals.json);
}
