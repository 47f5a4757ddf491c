#include "client/import/awards/award_list.h"

#include <jansson.h>
#include <strings.h>

typedef struct {
    Entity entity;
    const SheetRow *row; /* the first with the amount */
    int64_t amount;
    json_t *members; /* of the rows with the amount, as keys */
} AwardedProject;

/* Returns whether the row has a cell for members, and all are new. */
static bool add_members(AwardedProject *project, const Header *header, const SheetRow *row,
                        const Fairshare__V1__AwardRow *award)
{
    bool are_new = award->n_users > 0 || header_cell(header, row, FIELD_MEMBERS)[0] != '\0';
    for (size_t i = 0; i < award->n_users; i++) {
        are_new = are_new && json_object_get(project->members, award->users[i]) == NULL;
    }
    for (size_t i = 0; i < award->n_users; i++) {
        json_object_set_new(project->members, award->users[i], json_true());
    }
    return are_new;
}

static bool may_tell_awards_apart(Field field)
{
    return field == FIELD_UNKNOWN || field == FIELD_OTHER_AMOUNT || field == FIELD_REASON ||
           field == FIELD_END;
}

/* The position of a cell that sets the row apart from the earlier one, or SIZE_MAX. */
static size_t find_difference(const Header *header, const SheetRow *earlier, const SheetRow *row)
{
    for (size_t i = 0; i < header_cell_count(header, row); i++) {
        if (may_tell_awards_apart(header->fields[i]) && !cell_is_blank(row->cells[i]) &&
            strcmp(row->cells[i], sheet_cell(earlier, i)) != 0) {
            return i;
        }
    }
    return SIZE_MAX;
}

static bool check_repeat(AwardedProject *project, const Header *header, const SheetRow *row,
                         const Fairshare__V1__AwardRow *award, Error *error)
{
    size_t difference = find_difference(header, project->row, row);
    bool is_for_a_member = add_members(project, header, row, award) &&
                           header_cell(header, project->row, FIELD_MEMBERS)[0] != '\0';
    if (is_for_a_member && award->amount == project->amount && difference == SIZE_MAX) {
        return true;
    }
    Error detail = {0};
    if (difference != SIZE_MAX) {
        error_set(&detail, ERROR_NONE, ", as they differ in '%s'", header->row->cells[difference]);
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "line %d gives project '%s' an award, and line %d seems to give it another "
                "award%s; write its whole award in "
                "one of them, and leave the other's amount empty",
                project->row->line, award->project, row->line, detail.message);
}

static bool check_same_resource(const Header *header, const SheetRow *first, const SheetRow *row,
                                Error *error)
{
    for (size_t i = 0; i < header_cell_count(header, row); i++) {
        if (header->fields[i] == FIELD_RESOURCE &&
            strcasecmp(row->cells[i], sheet_cell(first, i)) != 0) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "%s is '%s' here and '%s' in line %d; import each domain's rows from a "
                        "file of their own, or remove the column if all are one domain's "
                        "core-hours",
                        header->row->cells[i], row->cells[i], sheet_cell(first, i), first->line);
        }
    }
    return true;
}

bool award_list_add(AwardList *list, const Header *header, const SheetRow *row,
                    const Fairshare__V1__AwardRow *award, Error *error)
{
    if (list->first_row == NULL) {
        list->first_row = row;
    }
    if (!check_same_resource(header, list->first_row, row, error)) {
        return false;
    }
    AwardedProject *project = registry_ensure(&list->projects, &list->projects.names,
                                              ENTITY_PROJECT, award->project, sizeof(*project));
    if (project->row != NULL) {
        return check_repeat(project, header, row, award, error);
    }
    project->row = row;
    project->amount = award->amount;
    project->members = json_object();
    add_members(project, header, row, award);
    return true;
}

static void release_project(void *entity)
{
    json_decref(((AwardedProject *)entity)->members);
}

void award_list_free(AwardList *list)
{
    registry_free(&list->projects, release_project);
}
