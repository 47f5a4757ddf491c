/* The commands about the daemon itself: status, health, metrics, settings and clock. */
#include <inttypes.h>

#include "client/fsctl/commands/partitions.h"
#include "client/fsctl/framework/command.h"
#include "client/fsctl/output/display.h"

static void print_cluster(const Fairshare__V1__Cluster *cluster)
{
    Sentence line = sentence_format(
        "%s, %s%s%s", cluster->name,
        cluster->heard_time != 0 ? "last heard from at " : "never heard from",
        display_time(cluster->heard_time).text,
        cluster->open_sync_id != 0 ? units_format(", in sync %" PRId64, cluster->open_sync_id).text
                                   : "");
    print_field("Cluster", line.text);
    if (cluster->nodes_up + cluster->nodes_draining + cluster->nodes_down > 0) {
        line = sentence_format("%s up, %s draining, %s down",
                               units_format_count(cluster->nodes_up).text,
                               units_format_count(cluster->nodes_draining).text,
                               units_format_count(cluster->nodes_down).text);
        print_field("Nodes", line.text);
    }
}

/* Prints only the booking that begins first, since there may be hundreds. */
static void print_next_booking(const Fairshare__V1__GetStatusResponse *status)
{
    const Fairshare__V1__Booking *next = NULL;
    for (size_t i = 0; i < status->n_bookings; i++) {
        if (next == NULL || status->bookings[i]->start_time < next->start_time) {
            next = status->bookings[i];
        }
    }
    if (next == NULL) {
        return;
    }
    Sentence line = sentence_format(
        "%s for %s, from %s until %s%s", next->partition,
        text_is_given(next->project) ? next->project : "downtime",
        units_format_time(next->start_time).text, units_format_time(next->end_time).text,
        status->n_bookings > 1 ? "; see fsctl booking list for more" : "");
    print_field("Booked", line.text);
}

static void print_status(const void *response)
{
    const Fairshare__V1__GetStatusResponse *status = response;
    print_field("Version", status->version);
    print_field("Time", units_format("%s%s", units_format_time(status->time).text,
                                     status->manual_clock ? " (manual clock)" : "")
                            .text);
    for (size_t i = 0; i < status->n_urls; i++) {
        print_field("Listening", status->urls[i]);
    }
    print_field("Member", status->member);
    print_field("Leader", status->leader);
    print_field("Writes", units_format_count(status->sequence).text);
    print_field("Projects", units_format_count(status->projects).text);
    print_field("Memberships", units_format_count(status->memberships).text);
    print_field("Running jobs", units_format_count(status->running_jobs).text);
    print_field("Pending jobs", units_format_count(status->pending_jobs).text);
    for (size_t i = 0; i < status->n_clusters; i++) {
        print_cluster(status->clusters[i]);
    }
    print_next_booking(status);
    for (size_t i = 0; i < status->n_warnings; i++) {
        print_field("Warning", status->warnings[i]);
    }
    putchar('\n');
    print_partitions(status->partitions, status->n_partitions);
}

static void print_health(const void *response)
{
    const Fairshare__V1__GetHealthResponse *health = response;
    puts(health->ready ? "Ready" : "Not ready: changes are refused; fsctl status says why");
    print_field("Problem", health->problem);
}

static bool is_not_ready(const void *response)
{
    return !((const Fairshare__V1__GetHealthResponse *)response)->ready;
}

static void print_metrics(const void *response)
{
    const Fairshare__V1__GetMetricsResponse *metrics = response;
    for (size_t i = 0; i < metrics->n_lines; i++) {
        puts(metrics->lines[i]);
    }
}

static void fill_setting(Table *table, const void *item)
{
    const Fairshare__V1__SettingInfo *setting = item;
    table_add_cell(table, "SETTING", COLUMN_WHOLE, setting->key);
    table_add_cell(table, "VALUE", COLUMN_WHOLE, setting->value);
    table_add_cell(table, "DEFAULT", COLUMN_OPTIONAL, setting->default_value);
    table_add_cell(table, "MEANING", COLUMN_OPTIONAL, setting->help);
}

static void print_clock(const void *response)
{
    const Fairshare__V1__SetClockResponse *clock = response;
    printf("The time is %s\n", units_format_time(clock->time).text);
    if (clock->clock < clock->time) {
        print_warning("the daemon's time never goes back; it waits for the clock to catch up");
    }
}

const Command daemon_commands[] = {
    {
        .name = "status",
        .summary = "Show an overview of the daemon, with any warnings.",
        .examples = "fsctl status\n",
        .request = REQUEST(get_status),
        .print = print_status,
        .is_about_daemon = true,
    },
    {
        .name = "health",
        .summary = "Check that the daemon answers and takes changes.",
        .details = "The exit status is 0 if it does, 1 if it refuses changes, and 3 if it does not "
                   "answer.",
        .examples = "fsctl health\n",
        .request = REQUEST(get_health),
        .print = print_health,
        .is_failure = is_not_ready,
        .is_about_daemon = true,
    },
    {
        .name = "metrics",
        .summary = "Print the daemon's metrics in Prometheus's text format.",
        .examples = "fsctl metrics\n",
        .request = REQUEST(get_metrics),
        .print = print_metrics,
        .is_about_daemon = true,
    },
    {
        .name = "settings",
        .summary = "List the settings of the whole site.",
        .details = "To change one, edit the config file and send the daemon SIGHUP.",
        .examples = "fsctl settings\n",
        .request = REQUEST(list_settings),
        .list = {"settings", .fill_row = fill_setting},
    },
    {
        .name = "clock advance",
        .summary = "Move a manual clock on.",
        .details = "Only for a daemon that was started with --manual-clock.",
        .examples = "fsctl clock advance 600\n"
                    "fsctl clock advance 3d\n",
        .parameters = {PARAMETERS({"LENGTH", VALUE_DURATION, "advance", REQUIRED, "How far."})},
        .request = REQUEST(set_clock),
        .print = print_clock,
    },
    {
        .name = "clock confirm",
        .summary = "Have the daemon believe a step forward of the system's clock.",
        .details =
            "A step is not believed at once, and a stop of over a day counts as one. Check "
            "the date on the daemon's host first: awards and tokens expire as time moves on.",
        .examples = "fsctl clock confirm\n",
        .request = REQUEST(confirm_clock),
        .done = "The daemon's time follows the system's clock",
    },
    {
        .name = "clock set",
        .summary = "Set a manual clock.",
        .details = "Only for a daemon that was started with --manual-clock.",
        .examples = "fsctl clock set 2026-08-01T00:00:00Z\n",
        .parameters = {PARAMETERS({"TIME", VALUE_TIME, "time", REQUIRED, "The new time."})},
        .request = REQUEST(set_clock),
        .print = print_clock,
    },
    {0},
};
