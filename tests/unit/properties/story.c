#include "tests/unit/properties/story.h"

#include <inttypes.h>

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/fairshare/rates.h"
#include "lib/engine/ledger/ledger.h"
#include "lib/engine/ledger/ledger_private.h"

ShortText story_project(int index)
{
    return units_format("p%d", index);
}

static ShortText member_of(int index)
{
    return units_format("sub%d/ann", index);
}

static ShortText job_id(int index, int64_t place)
{
    return units_format("j%d_%" PRId64, index, place);
}

static int month_at(int64_t time)
{
    int month = 0;
    while (month_start(month + 1) <= time) {
        month++;
    }
    return month;
}

static void set_between(Story *story, const char *key, int64_t low, int64_t high)
{
    int64_t value = random_between(&story->random, low, high);
    set_setting(story->site, key, units_format("%" PRId64, value).text);
}

static void choose_settings(Story *story)
{
    Random *random = &story->random;
    int64_t hours = story->scale / HOUR + 1;
    set_between(story, "jeopardy.grace_months", 0, 4);
    set_between(story, "jeopardy.reserve_months", 1, 12);
    set_between(story, "jeopardy.reserve", 0, random_one_in(random, 3) ? 0 : 5 * hours);
    set_between(story, "jeopardy.small_project", 0, random_one_in(random, 3) ? 12 * hours : 0);
    set_setting(story->site, "jeopardy.reward_basis", random_one_in(random, 2) ? "month" : "year");
    set_setting(story->site, "jeopardy.annualize",
                random_one_in(random, 3) ? "months-elapsed" : "months-left");
}

/* Now, or with late news sometimes a time from `since` on. */
static int64_t pick_past(Story *story, int64_t since)
{
    int64_t now = engine_now(story->site->engine);
    bool is_late = story->has_late_news && since < now && random_one_in(&story->random, 3);
    return is_late ? now - random_between(&story->random, 0, now - since) : now;
}

static int64_t pick_entry_time(Story *story)
{
    int64_t time = amount_max(pick_past(story, month_start(1)), month_start(1));
    if (random_one_in(&story->random, 4)) {
        time = random_between(&story->random, time, month_start(13) - 1);
    }
    return time;
}

static void grant(Story *story, int index)
{
    TestSite *site = story->site;
    ShortText name = story_project(index);
    bool is_first = !holds_award(account_of(site, name.text), YEAR, TIME_NEVER);
    int64_t amount = random_between(&story->random, 1, (is_first ? 24 : 3) * story->scale);
    int64_t time = pick_entry_time(story);
    enter_dated(site, time, is_first ? ENTRY_AWARD : ENTRY_SUPPLEMENT, name.text, amount);
    /* A grant that a withdrawal rests on cannot be reversed, and so stands. */
    if (story->has_late_news && random_one_in(&story->random, 8) &&
        try_reverse(site, (int64_t)engine_site(site->engine)->entries.count)) {
        return;
    }
    NaiveEntry entry = {month_at(time), amount, true, true};
    ARRAY_PUSH(story->model.projects[index].entries, entry);
}

/* Unchecked, since what a project can afford depends on which months have been closed. */
static void withdraw(Story *story, int index)
{
    TestSite *site = story->site;
    LedgerEntry entry = {.year = YEAR, .kind = ENTRY_WITHDRAWAL, .author = "", .reason = ""};
    entry.account = account_of(site, story_project(index).text);
    entry.amount = -random_between(&story->random, 1, story->scale);
    entry.effective_time = pick_entry_time(story);
    ledger_append(&site->engine->site, entry);
    award_rates_update_all(&site->engine->site, site->partition->domain);
    NaiveEntry taken = {month_at(entry.effective_time), entry.amount, true, false};
    ARRAY_PUSH(story->model.projects[index].entries, taken);
}

static void charge(Story *story, int index)
{
    int64_t time = pick_past(story, month_start(0));
    int64_t amount = random_between(&story->random, 1, 2 * story->scale);
    add_usage_dated(story->site, time, member_of(index).text, amount);
    ARRAY_PUSH(story->model.projects[index].usages, ((NaiveUsage){{time, time + 1}, amount}));
}

static void refund(Story *story, int index, int64_t place)
{
    NaiveProject *project = &story->model.projects[index];
    NaiveUsage ran = project->usages.items[place];
    int64_t amount = ran.width * (ran.span.until - ran.span.from);
    if (amount == 0) {
        return;
    }
    refund_job(story->site, job_id(index, place).text, amount, (Span){0, TIME_NEVER});
    ARRAY_PUSH(project->usages, ((NaiveUsage){ran.span, -ran.width}));
    for (int month = 1; month <= MONTHS_PER_YEAR; month++) {
        int64_t seconds = amount_min(ran.span.until, month_start(month + 1)) -
                          amount_max(ran.span.from, month_start(month));
        int open = (int)amount_max(month, story->model.last_closed + 1);
        NaiveEntry entry = {open, ran.width * amount_max(seconds, 0), .raises_ceiling = true};
        ARRAY_PUSH(project->entries, entry);
    }
}

static void start_or_end_job(Story *story, int index)
{
    NaiveProject *project = &story->model.projects[index];
    OptionalAmount *running = &story->running[index];
    if (running->given) {
        Span *span = &project->usages.items[running->value].span;
        span->until = pick_past(story, span->from);
        report_dated(story->site, span->until, EVENT_FINISH, job_id(index, running->value).text);
        running->given = false;
        if (story->has_late_news && random_one_in(&story->random, 3)) {
            refund(story, index, running->value);
        }
        return;
    }
    *running = amount_given((int64_t)project->usages.count);
    ShortText id = job_id(index, running->value);
    NaiveUsage usage = {.width = random_between(&story->random, 1, 3)};
    usage.span = (Span){pick_past(story, engine_now(story->site->engine) - 40 * DAY), TIME_NEVER};
    submit(story->site, id.text, member_of(index).text, usage.width, 30 * DAY);
    report_dated(story->site, usage.span.from, EVENT_START, id.text);
    ARRAY_PUSH(project->usages, usage);
}

static void waive(Story *story, int index)
{
    int month = month_at(engine_now(story->site->engine));
    if (month > 0 && try_waive(story->site, story_project(index).text, month, false)) {
        story->model.projects[index].is_waived[month] = true;
    }
}

Story story_begin(int seed, bool has_late_news)
{
    static const int64_t scales[] = {10, 30 * DAY, 90 * DAY, 1000000 * DAY};
    Story story = {site_create_empty(100), {(uint64_t)seed}, .has_late_news = has_late_news};
    story.scale = RANDOM_ITEM(&story.random, scales);
    int month = random_one_in(&story.random, 4) ? (int)random_between(&story.random, 1, 6) : 0;
    story.first_month = month > 0 ? month : 1;
    advance_to(story.site, month_start(month) + 20 * DAY);
    choose_settings(&story);
    for (int i = NAIVE_PROJECTS - 1; i >= 0; i--) {
        ShortText sub = units_format("sub%d", i);
        add_project(story.site, story_project(i).text, NULL, NULL);
        add_project(story.site, sub.text, story_project(i).text, NULL);
        add_user(story.site, sub.text, "ann");
        if (i > 0) {
            grant(&story, i);
        }
    }
    return story;
}

bool story_continue(Story *story)
{
    static void (*const happenings[])(Story *, int) = {
        grant, withdraw, waive, charge, charge, charge, start_or_end_job, start_or_end_job,
    };
    Random *random = &story->random;
    int64_t time = engine_now(story->site->engine) + random_between(random, 0, 6 * DAY);
    int64_t month_end = month_start(month_at(engine_now(story->site->engine)) + 1);
    advance_to(story->site, random_one_in(random, 3) ? amount_min(time, month_end) : time);
    if (engine_now(story->site->engine) >= month_start(13)) {
        return false;
    }
    void (*happening)(Story *, int) = RANDOM_ITEM(random, happenings);
    /* Where awards are tiny, so that boundaries are hit exactly, any job would overdraw them. */
    if (happening != start_or_end_job || story->scale > DAY) {
        happening(story, (int)random_index(random, NAIVE_PROJECTS));
    }
    return true;
}

void story_free(Story *story)
{
    site_free(story->site);
    naive_year_free(&story->model);
}
