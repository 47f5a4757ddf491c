#include "daemon/explain/sentences.h"

#include "lib/engine/analysis/explanation.h"

typedef Fairshare__V1__Explanation Message;
typedef Fairshare__V1__QueuedJob QueuedJob;

void say_when(TextBuffer *text, int64_t time, int64_t now)
{
    text_append(text, "in %s, at %s", units_format_rough_duration(time - now).text,
                units_format_time(time).text);
}

static void say_place(TextBuffer *text, const Message *message)
{
    const QueuedJob *job = message->job;
    if (text_is_given(job->id)) {
        text_append(text, "Job %s is", job->id);
    } else {
        text_append(text, "The job would be");
    }
    text_append(text, " number %s of %s pending in partition %s.",
                units_format_count(job->position).text,
                units_format_count(message->pending_jobs).text, job->partition);
    if (message->blocked_ahead > 0 && (Action)job->action != ACTION_BLOCKED) {
        text_append(text, " Of those before it, %s blocked and can be ignored.",
                    units_format("%s %s", units_format_count(message->blocked_ahead).text,
                                 message->blocked_ahead == 1 ? "is" : "are")
                        .text);
    }
}

/* Only what the policy decides gives way to order.max_wait. */
static void say_max_wait(TextBuffer *text, const Message *message)
{
    bool passes_any = false;
    for (size_t i = 0; i < message->n_leads; i++) {
        OrderKey key = (OrderKey)message->leads[i]->key;
        passes_any = passes_any || (key > KEY_MAX_WAIT && key != KEY_SUBMISSION);
    }
    if (message->overdue_time != 0 && passes_any && !action_starts((Action)message->job->action)) {
        text_append(text, "If it still waits ");
        say_when(text, message->overdue_time, message->time);
        text_append(text, ", it goes ahead of jobs that have waited less.");
    }
}

static void say_forecast(TextBuffer *text, const Message *message)
{
    const Fairshare__V1__StartForecast *forecast = message->job->forecast;
    int64_t now = message->time;
    if (forecast == NULL || action_starts((Action)message->job->action) ||
        (forecast->expected_time == 0 && forecast->horizon <= now)) {
        return;
    }
    if (forecast->expected_time == 0) {
        text_append(
            text, "It is not expected to start within %s, which is as far as the forecast looked.",
            units_format_rough_duration(forecast->horizon - now).text);
    } else if (forecast->expected_time <= now) {
        text_append(text, "It is expected to start at any moment.");
    } else {
        text_append(text, "It is expected to start ");
        say_when(text, forecast->expected_time, now);
        text_append(text, ".");
    }
    if (forecast->late_time > forecast->early_time) {
        text_append(text, " The wait is likely to be between %s and %s.",
                    units_format_rough_duration(forecast->early_time - now).text,
                    units_format_rough_duration(forecast->late_time - now).text);
    }
    if (forecast->time == now) {
        text_append(text, " This forecast is new.");
    } else {
        text_append(text, " This forecast is %s old.",
                    units_format_rough_duration(now - forecast->time).text);
    }
}

static void say_no_advice(TextBuffer *text, const Message *message)
{
    Action action = (Action)message->job->action;
    if (message->n_advice == 0 && (action == ACTION_RESERVED || action == ACTION_WAITING)) {
        text_append(text, "No shorter time limit or smaller size would start it now.");
    }
}

static void end_sentence(Arena *arena, TextBuffer *text, Message *message)
{
    if (text->count > 0) {
        message->sentences[message->n_sentences++] = arena_copy_text(arena, text->items);
        text->count = 0;
    }
}

void sentences_write(Arena *arena, Message *message)
{
    static void (*const openings[])(TextBuffer *, const Message *) = {say_place, say_action};
    static void (*const outlooks[])(TextBuffer *, const Message *) = {say_max_wait, say_forecast,
                                                                      say_no_advice};
    size_t most = COUNT_OF(openings) + message->n_leads + COUNT_OF(outlooks) + message->n_advice;
    message->sentences = arena_new(arena, most, sizeof(*message->sentences));
    TextBuffer text = {0};
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        openings[i](&text, message);
        end_sentence(arena, &text, message);
    }
    for (size_t i = 0; i < message->n_leads && !action_starts((Action)message->job->action); i++) {
        say_lead(&text, message, message->leads[i]);
        end_sentence(arena, &text, message);
    }
    for (size_t i = 0; i < COUNT_OF(outlooks); i++) {
        outlooks[i](&text, message);
        end_sentence(arena, &text, message);
    }
    for (size_t i = 0; i < message->n_advice; i++) {
        say_advice(&text, message->advice[i]);
        end_sentence(arena, &text, message);
    }
    ARRAY_FREE(text);
}
