#include "client/output/paragraph.h"

#include <stdbool.h>
#include <string.h>

void print_wrapped(FILE *stream, const char *text, int column, int indent)
{
    for (bool is_first = true; *text != '\0'; is_first = false) {
        int length = (int)strcspn(text, " ");
        if (!is_first && column + 1 + length > PARAGRAPH_WIDTH) {
            column = fprintf(stream, "\n%*s", indent, "") - 1;
        } else if (!is_first) {
            column += fprintf(stream, " ");
        }
        column += fprintf(stream, "%.*s", length, text);
        text += length;
        text += strspn(text, " ");
    }
    fputc('\n', stream);
}

void paragraph_print(TextBuffer *paragraph, int indent)
{
    ARRAY_PUSH(*paragraph, '\0');
    print_wrapped(stdout, paragraph->items, 0, indent);
    ARRAY_FREE(*paragraph);
}
