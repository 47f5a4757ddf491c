#include "client/reference/sections.h"

#include "client/fsctl/command_line.h"
#include "client/fsctl/help.h"
#include "lib/common/text.h"
#include "lib/engine/model/settings.h"

static void list_parameters(const Markup *markup, const Command *command)
{
    for (const Parameter *at = parameter_next(command, NULL); at;
         at = parameter_next(command, at)) {
        markup_entry(markup, at->usage, at->help);
    }
    if (command->parameters[0] != NULL) {
        markup_end_list(markup);
    }
}

void insert_options(const Markup *markup)
{
    list_parameters(markup, &global_options);
}

void insert_notes(const Markup *markup)
{
    for (const char *const *note = help_notes; *note != NULL; note++) {
        markup_paragraph(markup, *note);
    }
}

static void describe_command(const Markup *markup, const Command *command)
{
    markup_subheading(markup, command->name);
    TextBuffer usage = help_usage(command);
    markup_code(markup, usage.items);
    ARRAY_FREE(usage);
    markup_paragraph(markup, command->summary);
    if (command->details != NULL) {
        markup_paragraph(markup, command->details);
    }
    list_parameters(markup, command);
    markup_paragraph(markup, "Examples:");
    markup_code(markup, command->examples);
}

void insert_commands(const Markup *markup)
{
    for (const Command *at = command_next(NULL); at != NULL; at = command_next(at)) {
        if (command_heading(at) != NULL) {
            markup_heading(markup, command_heading(at));
        }
        describe_command(markup, at);
    }
}

static void describe_setting(const Markup *markup, const SettingDefinition *setting)
{
    TextBuffer name = {0};
    TextBuffer text = {0};
    text_append(&name, "%s = %s", strchr(setting->key, '.') + 1, setting->default_value);
    text_append(&text, "%s", setting->help);
    if (setting->scope == SCOPE_DOMAIN || setting->scope == SCOPE_PARTITION) {
        text_append(&text, " A %s may have its own.",
                    setting->scope == SCOPE_DOMAIN ? "domain" : "partition");
    }
    markup_entry(markup, name.items, text.items);
    ARRAY_FREE(name);
    ARRAY_FREE(text);
}

void insert_settings(const Markup *markup)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *key = setting_definitions[i].key;
        size_t length = strcspn(key, ".");
        if (i == 0 || strncmp(key, setting_definitions[i - 1].key, length + 1) != 0) {
            TextBuffer section = {0};
            text_append(&section, "[%.*s]", (int)length, key);
            markup_subheading(markup, section.items);
            ARRAY_FREE(section);
        }
        describe_setting(markup, &setting_definitions[i]);
    }
    markup_end_list(markup);
}

/* Some names are of that kind too, only to keep them out of the request. */
static bool is_file(const Parameter *parameter)
{
    return parameter->kind == VALUE_PATH && strstr(parameter->usage, " NAME") == NULL &&
           strstr(parameter->usage, " ZONE") == NULL;
}

static void print_completion(const char *name, const Command *command)
{
    printf("        ['%s']='", name);
    for (const Parameter *at = parameter_next(command, NULL); at;
         at = parameter_next(command, at)) {
        if (parameter_is_option(at)) {
            printf("%.*s", (int)strcspn(at->usage, " "), at->usage);
        }
        printf("%s%s ", at->kind != VALUE_NONE ? "=" : "", is_file(at) ? "/" : "");
    }
    puts("'");
}

void insert_completions(const Markup *markup)
{
    (void)markup;
    print_completion("*", &global_options);
    for (const Command *at = command_next(NULL); at != NULL; at = command_next(at)) {
        print_completion(at->name, at);
    }
}
