#include "daemon/api/messages.h"

#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/settings.h"

enum {
    PAGE_SIZE_DEFAULT = 1000,
    PAGE_SIZE_MAX = 10000,
};

Fairshare__V1__Resources *resources_to_message(Arena *arena, const Resources *resources)
{
    Fairshare__V1__Resources *message = ARENA_MESSAGE(arena, resources);
    message->cores = resources->of[RESOURCE_CORES];
    message->gpus = resources->of[RESOURCE_GPUS];
    message->memory_mib = resources->of[RESOURCE_MEMORY];
    message->nodes = resources->of[RESOURCE_NODES];
    return message;
}

Fairshare__V1__NamedAmount **resource_list_to_messages(Arena *arena, const ResourceList *list,
                                                       size_t *count)
{
    *count = list->count;
    if (list->count == 0) {
        return NULL;
    }
    Fairshare__V1__NamedAmount **messages = arena_new(arena, list->count, sizeof(*messages));
    for (size_t i = 0; i < list->count; i++) {
        messages[i] = ARENA_MESSAGE(arena, named_amount);
        messages[i]->name = arena_copy_text(arena, list->items[i].name);
        messages[i]->amount = list->items[i].amount;
    }
    return messages;
}

Fairshare__V1__Resources *resource_set_to_message(Arena *arena, const Resources *size,
                                                  const ResourceList *named)
{
    Fairshare__V1__Resources *message = resources_to_message(arena, size);
    message->named = resource_list_to_messages(arena, named, &message->n_named);
    return message;
}

bool named_amounts_of(Fairshare__V1__NamedAmount *const *messages, size_t count,
                      NamedAmountsTarget target, Error *error)
{
    if (count > RESOURCE_LIST_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "give at most %d resources", RESOURCE_LIST_MAX);
    }
    for (size_t i = 0; i < count; i++) {
        const char *name = messages[i]->name;
        Resource common = resource_name_common(name);
        if (messages[i]->amount != 0 || target.dropped == NULL) {
            if (!resource_list_add_checked(target.list, name, messages[i]->amount,
                                           target.allows_alternatives, error)) {
                return false;
            }
        } else if (common != RESOURCE_COUNT) {
            target.size[common] = amount_given(0);
        } else if (!resource_list_add_checked(target.dropped, name, 1, true, error)) {
            return false;
        }
    }
    return resource_list_fold(target.list, target.size, error);
}

Resources resources_of(const Fairshare__V1__Resources *message)
{
    if (message == NULL) {
        return (Resources){0};
    }
    return (Resources){{message->cores, message->gpus, message->memory_mib, message->nodes}};
}

void resources_edit_of(const Fairshare__V1__ResourcesEdit *edit,
                       OptionalAmount amounts[RESOURCE_COUNT])
{
    if (edit != NULL) {
        amounts[RESOURCE_CORES] = OPTIONAL_FIELD(edit, cores);
        amounts[RESOURCE_GPUS] = OPTIONAL_FIELD(edit, gpus);
        amounts[RESOURCE_MEMORY] = OPTIONAL_FIELD(edit, memory_mib);
        amounts[RESOURCE_NODES] = OPTIONAL_FIELD(edit, nodes);
    }
}

bool capacity_edit_of(const Fairshare__V1__ResourcesEdit *edit,
                      OptionalAmount amounts[RESOURCE_COUNT], ResourceList *named,
                      ResourceList *dropped, Error *error)
{
    resources_edit_of(edit, amounts);
    NamedAmountsTarget target = {.list = named, .dropped = dropped, .size = amounts};
    return edit == NULL || named_amounts_of(edit->named, edit->n_named, target, error);
}

const char *texts_join(Arena *arena, char *const *texts, size_t count)
{
    TextBuffer text = {0};
    text_append(&text, "%s", "");
    for (size_t i = 0; i < count; i++) {
        text_append(&text, "%s%s", i > 0 ? "," : "", texts[i]);
    }
    const char *joined = arena_copy_text(arena, text.items);
    ARRAY_FREE(text);
    return joined;
}

char *fraction_to_text(Arena *arena, Fraction fraction)
{
    return arena_copy_text(arena, units_format_fraction(fraction).text);
}

Fairshare__V1__Error *error_to_message(Arena *arena, const Error *error)
{
    Fairshare__V1__Error *message = ARENA_MESSAGE(arena, error);
    message->code = (Fairshare__V1__Code)error->code;
    message->message = arena_copy_text(arena, error->message);
    return message;
}

Fairshare__V1__RowProblem **problems_to_messages(Arena *arena, const RowProblems *problems,
                                                 size_t *count)
{
    Fairshare__V1__RowProblem **messages = arena_new(arena, problems->count, sizeof(*messages));
    for (size_t i = 0; i < problems->count; i++) {
        messages[i] = ARENA_MESSAGE(arena, row_problem);
        messages[i]->line = problems->items[i].line;
        messages[i]->message = arena_copy_text(arena, problems->items[i].error.message);
    }
    *count = problems->count;
    return messages;
}

const SettingEdit *setting_edits_of(Arena *arena, Fairshare__V1__Setting *const *settings,
                                    size_t count)
{
    SettingEdit *edits = arena_new(arena, count, sizeof(*edits));
    for (size_t i = 0; i < count; i++) {
        edits[i] = (SettingEdit){settings[i]->key, settings[i]->value};
    }
    return edits;
}

Fairshare__V1__Setting **overrides_to_messages(Arena *arena, const Overrides *overrides,
                                               size_t *count)
{
    Fairshare__V1__Setting **settings = arena_new(arena, SETTING_COUNT, sizeof(*settings));
    *count = 0;
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (overrides->values[i] != NULL) {
            Fairshare__V1__Setting *setting = ARENA_MESSAGE(arena, setting);
            setting->key = arena_copy_text(arena, setting_definitions[i].key);
            setting->value = overrides->values[i];
            settings[(*count)++] = setting;
        }
    }
    return settings;
}

bool page_size_of(int32_t requested, size_t *page_size, Error *error)
{
    if (requested < 0 || requested > PAGE_SIZE_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "the page size must be from 0 to %d, not %d",
                    PAGE_SIZE_MAX, requested);
    }
    *page_size = requested > 0 ? (size_t)requested : PAGE_SIZE_DEFAULT;
    return true;
}

bool page_start_of(const char *token, int64_t *start, Error *error)
{
    return !text_is_given(token) || units_parse_count(token, start, error) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%s' is not a page token; send the one from the page before", token);
}

/* The named resources are those that the booking has got, so they have their types. */
static void add_placement(Arena *arena, const Placement *placement, Fairshare__V1__Booking *message)
{
    ResourceSet total = placement_total(placement);
    message->size->named = resource_list_to_messages(arena, &total.named, &message->size->n_named);
    resource_list_free(&total.named);
    TextBuffer nodes = {0};
    placement_format_nodes(placement, &nodes);
    message->nodes = arena_copy_text(arena, nodes.items);
    ARRAY_FREE(nodes);
}

Fairshare__V1__Booking *booking_to_message(Arena *arena, const Booking *booking,
                                           const Visibility *visibility)
{
    Fairshare__V1__Booking *message = ARENA_MESSAGE(arena, booking);
    Resources size = booking_size(booking);
    message->id = booking->id;
    message->partition = booking->partition->entity.name;
    message->project = booking->project != NULL ? booking->project->entity.name : "";
    message->start_time = booking->span.from;
    message->end_time = booking->span.until;
    message->size = resources_to_message(arena, &size);
    message->whole = booking->is_whole;
    message->whole_nodes = booking->takes_whole_nodes;
    if (booking->placement != NULL) {
        add_placement(arena, booking->placement, message);
    }
    if (visibility_has_booking(visibility, booking)) {
        message->author = booking->author;
        message->reason = booking->reason;
    }
    return message;
}
