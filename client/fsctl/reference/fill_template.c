/* fill-template FILE prints the file, with each line "# insert NAME" replaced by that section.
 * The sections come from the tables of commands and of settings. The build makes the man pages,
 * the bash completion and docs/commands.md in this way. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/fsctl/command_list.h"
#include "lib/common/memory.h"
#include "lib/common/text.h"
#include "lib/config/config.h"
#include "lib/engine/commands/settings.h"

/* ---- Markdown and scdoc ---- */

typedef struct {
    const char *before;
    const char *escaped; /* the characters that need a backslash */
    const char *after;
} Style;

typedef struct {
    Style heading;
    Style subheading;
    Style paragraph;
    Style entry_name;
    Style entry_text;
    Style code;
    const char *list_end;
} Markup;

#define MARKDOWN_SPECIALS "\\*`<$"
#define SCDOC_SPECIALS "\\*_-+#[|`"

static const Markup markdown = {
    .heading = {"## ", MARKDOWN_SPECIALS, "\n\n"},
    .subheading = {"### ", MARKDOWN_SPECIALS, "\n\n"},
    .paragraph = {"", MARKDOWN_SPECIALS, "\n\n"},
    .entry_name = {"- `", "", "`: "},
    .entry_text = {"", MARKDOWN_SPECIALS, "\n"},
    .code = {"```\n", "", "```\n\n"},
    .list_end = "\n",
};

static const Markup scdoc = {
    .heading = {"# ", "", "\n\n"},
    .subheading = {"## ", "", "\n\n"},
    .paragraph = {"", SCDOC_SPECIALS, "\n\n"},
    .entry_name = {"*", SCDOC_SPECIALS, "*\n"},
    .entry_text = {"\t", SCDOC_SPECIALS, "\n\n"},
    .code = {"```\n", "\\", "```\n\n"},
    .list_end = "",
};

static const Markup *markup_for_file(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix != NULL && strcmp(suffix, ".scd") == 0 ? &scdoc : &markdown;
}

static void print_styled(const Style *style, const char *text)
{
    fputs(style->before, stdout);
    for (; *text != '\0'; text++) {
        printf("%s%c", strchr(style->escaped, *text) != NULL ? "\\" : "", *text);
    }
    fputs(style->after, stdout);
}

static void print_entry(const Markup *markup, const char *name, const char *text)
{
    print_styled(&markup->entry_name, name);
    print_styled(&markup->entry_text, text);
}

/* ---- The sections ---- */

static void list_parameters(const Markup *markup, const Command *command)
{
    PARAMETERS_FOREACH(at, command) {
        print_entry(markup, at->usage, at->help);
    }
    if (command->parameters[0] != NULL) {
        fputs(markup->list_end, stdout);
    }
}

static void insert_options(const Markup *markup)
{
    list_parameters(markup, &global_options);
}

static void insert_notes(const Markup *markup)
{
    for (const char *const *note = help_notes; *note != NULL; note++) {
        print_styled(&markup->paragraph, *note);
    }
}

static void describe_command(const Markup *markup, const Command *command)
{
    print_styled(&markup->subheading, command->name);
    TextBuffer usage = help_usage(command);
    print_styled(&markup->code, usage.items);
    ARRAY_FREE(usage);
    print_styled(&markup->paragraph, command->summary);
    if (command->details != NULL) {
        print_styled(&markup->paragraph, command->details);
    }
    list_parameters(markup, command);
    print_styled(&markup->paragraph, "Examples:");
    print_styled(&markup->code, command->examples);
}

static void insert_commands(const Markup *markup)
{
    for (const Command *at = command_next(NULL); at != NULL; at = command_next(at)) {
        if (command_heading(at) != NULL) {
            print_styled(&markup->heading, command_heading(at));
        }
        describe_command(markup, at);
    }
}

static void describe_setting(const Markup *markup, const SettingDefinition *setting)
{
    TextBuffer text = {0};
    text_append(&text, "%s", setting->help);
    if (setting->scope == SCOPE_DOMAIN || setting->scope == SCOPE_PARTITION) {
        text_append(&text, " A %s may have its own.",
                    setting->scope == SCOPE_DOMAIN ? "domain" : "partition");
    }
    const char *name = strchr(setting->key, '.') + 1;
    print_entry(markup, sentence_format("%s = %s", name, setting->default_value).text, text.items);
    ARRAY_FREE(text);
}

static void insert_settings(const Markup *markup)
{
    for (size_t i = 0; i < CONFIG_SETTING_COUNT; i++) {
        const char *key = config_definition(i).key;
        size_t length = strcspn(key, ".");
        if (i == 0 || strncmp(key, config_definition(i - 1).key, length + 1) != 0) {
            print_styled(&markup->subheading, sentence_format("[%.*s]", (int)length, key).text);
        }
        SettingDefinition setting = config_definition(i);
        describe_setting(markup, &setting);
    }
    fputs(markup->list_end, stdout);
}

/* Some names and time zones are VALUE_PATH too, only to keep them out of the request. */
static bool is_file(const Parameter *parameter)
{
    return parameter->kind == VALUE_PATH && strstr(parameter->usage, " NAME") == NULL &&
           strstr(parameter->usage, " ZONE") == NULL;
}

static void print_completion(const char *name, const Command *command)
{
    printf("        ['%s']='", name);
    PARAMETERS_FOREACH(at, command) {
        if (parameter_is_option(at)) {
            printf("%.*s", (int)strcspn(at->usage, " "), at->usage);
        }
        printf("%s%s ", at->kind != VALUE_NONE ? "=" : "", is_file(at) ? "/" : "");
    }
    puts("'");
}

/* Prints the rows of a bash array, in the form that templates/fsctl.bash describes. */
static void insert_completions(UNUSED const Markup *markup)
{
    print_completion("*", &global_options);
    for (const Command *at = command_next(NULL); at != NULL; at = command_next(at)) {
        print_completion(at->name, at);
    }
}

/* ---- The program ---- */

#define INSERT_PREFIX "# insert "

static bool insert_section(const char *line, const Markup *markup)
{
    static const struct {
        const char *line;
        void (*insert_section)(const Markup *markup);
    } sections[] = {
        {INSERT_PREFIX "options\n", insert_options},
        {INSERT_PREFIX "notes\n", insert_notes},
        {INSERT_PREFIX "commands\n", insert_commands},
        {INSERT_PREFIX "settings\n", insert_settings},
        {INSERT_PREFIX "completions\n", insert_completions},
    };
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (strcmp(line, sections[i].line) == 0) {
            sections[i].insert_section(markup);
            return true;
        }
    }
    fprintf(stderr, "fill-template: there is no section for %s", line);
    return false;
}

int main(int argc, char **argv)
{
    FILE *template = argc == 2 ? fopen(argv[1], "re") : NULL;
    if (template == NULL) {
        fputs("fill-template: give one file that can be read\n", stderr);
        return EXIT_FAILURE;
    }
    bool is_filled = true;
    char *line = NULL;
    for (size_t capacity = 0; is_filled && getline(&line, &capacity, template) > 0;) {
        if (text_starts_with(line, INSERT_PREFIX)) {
            is_filled = insert_section(line, markup_for_file(argv[1]));
        } else {
            fputs(line, stdout);
        }
    }
    free(line);
    fclose(template);
    return is_filled && fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
