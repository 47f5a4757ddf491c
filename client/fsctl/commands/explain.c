/* explain and slots. */
#include "client/fsctl/commands/options.h"
#include "client/output/display.h"

static void print_sentences(const Session *session, const void *response)
{
    (void)session;
    print_explanation(((const Fairshare__V1__GetExplanationResponse *)response)->explanation);
}

static void print_slots_ending(const Fairshare__V1__ListSlotsResponse *list)
{
    TextBuffer text = {0};
    bool is_for_user = text_is_given(list->user);
    text_append(&text, "%s job%s%s", list->n_slots > 0 ? "A" : "No", is_for_user ? " of " : "",
                list->user);
    if (list->n_slots > 0) {
        text_append(&text, " within one of these");
    } else if (list->incomplete) {
        text_append(&text, " that was tried");
    }
    text_append(&text, " would start now, at %s.", units_format_time(list->time).text);
    if (list->n_slots > 0) {
        text_append(&text, " Gaps shrink by the second, so leave a margin.");
    }
    if (!is_for_user) {
        text_append(&text, " This is for the end of the queue, and leaves out the limits on "
                           "users and projects; for one user's own slots, give --user.");
    }
    fputs(list->n_slots > 0 ? "\n" : "", stdout);
    paragraph_print(&text, 0);
}

/* A blank would read as no bound. */
static void add_room(Table *table, ShortText room, int64_t capacity)
{
    table_add_cell(table, !text_is_given(room.text) && capacity > 0 ? "0" : room.text);
}

static void print_slots(const Session *session, const void *response)
{
    (void)session;
    static const Column columns[] = {
        {"PARTITION", 0}, {"PROJECT", COLUMN_IF_USED}, SIZE_COLUMNS, {"LIMIT", COLUMN_RIGHT}};
    const Fairshare__V1__ListSlotsResponse *list = response;
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < list->n_slots; i++) {
        const Fairshare__V1__Slot *slot = list->slots[i];
        table_add_row(&table, 0);
        table_add_cell(&table, slot->partition);
        table_add_cell(&table, slot->project);
        table_add_cell(&table, display_count(slot->size->cores).text);
        add_room(&table, display_count(slot->size->gpus), slot->capacity->gpus);
        add_room(&table, display_memory(slot->size->memory_mib), slot->capacity->memory_mib);
        add_room(&table, display_count(slot->size->nodes), slot->capacity->nodes);
        table_add_cell(&table, units_format_duration(slot->time_limit).text);
    }
    table_print(&table);
    print_slots_ending(list);
    for (size_t i = 0; i < list->n_warnings; i++) {
        print_warning(list->warnings[i]);
    }
}

const Command explain_commands[] = {
    {
        .name = "explain",
        .summary = "Say why a job waits, when it may start, and what would help.",
        .details = "Each piece of advice has been tried on the planner, and holds for this second.",
        .examples = "fsctl explain 101\n"
                    "fsctl --json explain 101\n",
        .parameters = {PARAMETERS(JOB_ID("id", REQUIRED), CLUSTER_OPTION)},
        .request = REQUEST(get_explanation),
        .print = print_sentences,
    },
    {
        .name = "slots",
        .summary = "List the sizes and lengths of job that would start now.",
        .details = "Each row is the most that a job of yours may ask for, with the longest time "
                   "limit for that. A limit that ends at a reservation or a booking shrinks by the "
                   "second, so leave a margin.",
        .examples = "fsctl slots\n"
                    "fsctl slots --user ada --project physics\n",
        .parameters = {PARAMETERS(
            {"--partition NAME", VALUE_TEXT, "partition", OPTIONAL, "Only this partition."},
            {"--project P", VALUE_TEXT, "project", OPTIONAL, "Only this project."},
            {"--user U", VALUE_TEXT, "user", OPTIONAL, "For this user, if not you."},
            {"--class NAME", VALUE_TEXT, "job_class", OPTIONAL, "The class, if not the default."})},
        .request = REQUEST(list_slots),
        .print = print_slots,
    },
    {0},
};
