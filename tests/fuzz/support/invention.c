#include "tests/fuzz/support/invention.h"

#include <fairshare/v1/common.pb-c.h>
#include <math.h>

#include "lib/common/memory.h"
#include "lib/common/units.h"
#include "lib/engine/commands/settings.h"
#include "lib/engine/model/settings.h"
#include "proto/codec/message.h"

/* One of the words between the blanks. */
static char *pick_word(Arena *arena, const char *words, Random *random)
{
    char *chosen = "";
    char *rest = arena_copy_text(arena, words);
    for (int64_t count = 1; rest != NULL; count++) {
        char *word = strsep(&rest, " ");
        chosen = random_one_in(random, count) ? word : chosen;
    }
    return chosen;
}

/* The first row whose hint is part of the label. */
static const char *words_for(const char *label, Random *random)
{
    static const struct {
        const char *hint;
        const char *words;
    } rows[] = {
        {"project", "physics physics optics optics biology lasers new"},
        {"parent", "physics optics biology lasers"},
        {"user", "ada ada ada bo cy"},
        {"grant", "ada bo cy nobody"},
        {"hash", "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"},
        {"partition", "default default gpu long new"},
        {"class", "default urgent low"},
        {"domain", "default default default other empty new"},
        {"cluster", "default default default north"},
        {"policy", "recovery relative absolute fifo llv"},
        {"month", "2026-07 2026-08 2026-09 2027-06 1970-01 9999-12"},
        {"da", "2026-07-01 2026-09-15 2026-09-20T12:00 2027-06-30 1970-01-01 9999-12-31"},
        {"value", "deadline:1h 0:80,400:-20 1e15*soft-deadline:0,36500d+late-penalty:1 none"},
        {"duration", "fixed:0 histogram:60=1,2h=3 uniform:10,90 normal:1h,1 lognormal:1h,2 none"},
        {"reason", "because"},
        {"clear", "cores running_jobs job_time start_date end_date"},
        {"id", "1 2 3 4 5 6"},
        {"", "1 0 2 5/2 0.001 1000000 9223372036854775807 1/9223372036854775807"},
    };
    if (random_one_in(random, 32)) {
        return RANDOM_ITEM(random, rows).words;
    }
    size_t row = 0;
    while (strcasestr(label, rows[row].hint) == NULL) {
        row++;
    }
    return rows[row].words;
}

static char *invent_text(Arena *arena, const char *label, Random *random)
{
    if (!random_one_in(random, 64)) {
        return pick_word(arena, words_for(label, random), random);
    }
    /* Of two-byte characters, so that a careless cut leaves half of one. */
    static const size_t lengths[] = {41, 128, 129, 1024, 1025};
    size_t length = RANDOM_ITEM(random, lengths);
    char *text = memset(arena_new(arena, length + 1, 1), 'x', length);
    for (size_t i = length % 2; i < length; i += 2) {
        text[i] = '\xC3';
        text[i + 1] = '\xA9';
    }
    return text;
}

static int64_t invent_integer(const char *name, Random *random)
{
    static const int64_t extremes[] = {INT64_MIN, -1,           9999,     INT32_MAX,
                                       INT64_MAX, DURATION_MAX, TIME_MAX, INT64_C(1000000000000)};
    static const int64_t scales[] = {1, 1, 1, 60, 3600, 30 * SECONDS_PER_DAY};
    static const char times[] = " time submit_time start_time end_time not_before since until ";
    if (random_one_in(random, 16)) {
        return amount_add(RANDOM_ITEM(random, extremes), random_between(random, -1, 1));
    }
    int64_t scale = RANDOM_ITEM(random, scales);
    if (strstr(" id sync_id run ", units_format(" %s ", name).text) != NULL) {
        return random_between(random, 1, 3);
    }
    if (strcmp(name, "year") == 0) {
        return random_between(random, 2025, 2027);
    }
    if (strstr(times, units_format(" %s ", name).text) != NULL) {
        return INVENTION_TIME + random_between(random, -4, 4) * scale;
    }
    return random_between(random, 1, 4) * scale;
}

static int invent_enum(const ProtobufCEnumDescriptor *descriptor, Random *random)
{
    if (random_one_in(random, 16)) {
        return (int)random_between(random, -1, 40);
    }
    return descriptor->values[random_index(random, descriptor->n_values)].value;
}

static void invent_value(Arena *arena, const ProtobufCMessage *message,
                         const ProtobufCFieldDescriptor *field, void *value, Random *random)
{
    static const double reals[] = {0.5, -1, 1e308, 5e-324, NAN, INFINITY, -INFINITY};
    bool is_name = strcmp(field->name, "name") == 0;
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT32:
        *(int32_t *)value = (int32_t)invent_integer(field->name, random);
        break;
    case PROTOBUF_C_TYPE_INT64:
        *(int64_t *)value = invent_integer(field->name, random);
        break;
    case PROTOBUF_C_TYPE_DOUBLE:
        *(double *)value = RANDOM_ITEM(random, reals);
        break;
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)value = random_one_in(random, 2);
        break;
    case PROTOBUF_C_TYPE_ENUM:
        *(int *)value = invent_enum(field->descriptor, random);
        break;
    case PROTOBUF_C_TYPE_STRING:
        *(char **)value =
            invent_text(arena, is_name ? message->descriptor->short_name : field->name, random);
        break;
    case PROTOBUF_C_TYPE_BYTES: {
        char *text = invent_text(arena, field->name, random);
        *(ProtobufCBinaryData *)value = (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
        break;
    }
    case PROTOBUF_C_TYPE_MESSAGE:
        *(void **)value = invent_message(arena, field->descriptor, random);
        break;
    default:
        abort(); /* as the JSON codec does, which would need the new type too */
    }
}

/* For a repeated field, appends one. */
static void give_value(Arena *arena, ProtobufCMessage *message,
                       const ProtobufCFieldDescriptor *field, Random *random)
{
    void *value = (char *)message + field->offset;
    void *quantifier = (char *)message + field->quantifier_offset;
    if (field_is_repeated(field)) {
        size_t size = field_value_size(field);
        size_t count = (*(size_t *)quantifier)++;
        char *values = arena_new(arena, count + 1, size);
        if (count > 0) {
            memcpy(values, *(void **)value, count * size);
        }
        *(void **)value = values;
        value = values + count * size;
    } else if (field_is_in_oneof(field)) {
        *(uint32_t *)quantifier = field->id;
    }
    invent_value(arena, message, field, value, random);
}

static void clear_value(Arena *arena, ProtobufCMessage *message,
                        const ProtobufCFieldDescriptor *field)
{
    char *bytes = (char *)message;
    if (field_is_repeated(field)) {
        *(size_t *)(bytes + field->quantifier_offset) = 0;
    } else if (field_is_in_oneof(field)) {
        *(uint32_t *)(bytes + field->quantifier_offset) = 0;
    } else {
        const char *blank = arena_message(arena, message->descriptor);
        memcpy(bytes + field->offset, blank + field->offset, field_value_size(field));
    }
}

/* A key and a value that were picked apart would seldom fit. */
static void invent_setting(Arena *arena, Fairshare__V1__Setting *setting, Random *random)
{
    static const char words[] = "0 1 12 1h 36500d 9223372036854775807 true false off all max llv "
                                "relative absolute fifo shortest smallest block ignore year "
                                "elapsed deadline:1h Pacific/Apia";
    const SettingDefinition *definition = &RANDOM_ITEM(random, setting_definitions);
    setting->key = (char *)definition->key;
    Settings settings;
    Error error;
    int tries = 0;
    do {
        setting->value = pick_word(arena, words, random);
    } while (!setting_parse(definition, setting->value, &settings, &error) && ++tries < 32);
}

void *invent_message(Arena *arena, const ProtobufCMessageDescriptor *descriptor, Random *random)
{
    void *message = arena_message(arena, descriptor);
    if (descriptor == &fairshare__v1__setting__descriptor) {
        invent_setting(arena, message, random);
        return message;
    }
    /* The fields that are needed tend to come first, apart from a few. */
    static const char needed[] = " reason amount edit size ";
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        bool is_needed = strstr(needed, units_format(" %s ", field->name).text) != NULL;
        if (random_between(random, 0, (is_needed ? 0 : i) + 2) < 2) {
            give_value(arena, message, field, random);
        }
    }
    return message;
}

void invent_change(Arena *arena, ProtobufCMessage *message, Random *random)
{
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    if (descriptor->n_fields == 0) {
        return;
    }
    const ProtobufCFieldDescriptor *field =
        &descriptor->fields[random_index(random, descriptor->n_fields)];
    size_t count = field_value_count(message, field);
    if (field->type == PROTOBUF_C_TYPE_MESSAGE && count > 0 && !random_one_in(random, 4)) {
        const void *part = field_value(message, field, random_index(random, count));
        invent_change(arena, *(ProtobufCMessage *const *)part, random);
    } else if (count > 0 && random_one_in(random, 4)) {
        clear_value(arena, message, field);
    } else {
        give_value(arena, message, field, random);
    }
}
