/* fill-template FILE: prints the file, with each line "# insert NAME" replaced by that section. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/reference/sections.h"
#include "lib/common/memory.h"

#define MARK "# insert "

static bool insert(const char *line, const Markup *markup)
{
    static const struct {
        const char *line;
        void (*insert)(const Markup *markup);
    } sections[] = {
        {MARK "options\n", insert_options},         {MARK "notes\n", insert_notes},
        {MARK "commands\n", insert_commands},       {MARK "settings\n", insert_settings},
        {MARK "completions\n", insert_completions},
    };
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (strcmp(line, sections[i].line) == 0) {
            sections[i].insert(markup);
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
        if (strncmp(line, MARK, strlen(MARK)) == 0) {
            is_filled = insert(line, markup_for_file(argv[1]));
        } else {
            fputs(line, stdout);
        }
    }
    free(line);
    fclose(template);
    return is_filled && fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
