#include "client/import/tree/sacctmgr_indents.h"

#include "lib/common/name.h"

static const char *after_next(const char *text, char mark)
{
    const char *end = strchrnul(text, mark);
    return *end != '\0' ? end + 1 : end;
}

static size_t indent_of(const char *line, size_t position)
{
    for (size_t i = 0; i < position; i++) {
        line = after_next(line, '|');
    }
    return strspn(line, " ");
}

bool sacctmgr_indents_read(const char *text, size_t position, Associations *associations)
{
    ARRAY(const char *) path = {0}; /* from root down to the latest account */
    bool is_tree = true;
    int line = 1;
    for (size_t i = 0; is_tree && i < associations->count; i++) {
        Association *association = &associations->items[i];
        for (; line < association->line; line++) {
            text = after_next(text, '\n');
        }
        if (association->user[0] != '\0') {
            continue;
        }
        size_t depth = indent_of(text, position);
        bool is_root = name_equals_ignoring_case(association->account, SLURM_ROOT_ACCOUNT);
        is_tree = depth <= path.count && is_root == (depth == 0);
        if (is_tree) {
            association->parent = is_root ? "" : path.items[depth - 1];
            path.count = depth;
            ARRAY_PUSH(path, association->account);
        }
    }
    ARRAY_FREE(path);
    return is_tree;
}
