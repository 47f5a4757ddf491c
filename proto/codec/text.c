#include "proto/codec/text.h"

#include <jansson.h>

#include "proto/codec/arena.h"

enum {
    TEXT_LENGTH_MAX = 1024
};

/* Terminals also act on U+0080 to U+009F. */
static bool is_control(const unsigned char *at, size_t left)
{
    return at[0] < ' ' || at[0] == 0x7F || (left > 1 && at[0] == 0xC2 && (at[1] & 0xE0) == 0x80);
}

static bool is_utf8(const char *text, size_t length)
{
    json_t *checked = json_stringn(text, length);
    bool valid = checked != NULL;
    json_decref(checked);
    return valid;
}

const char *text_fault(const char *text, size_t length)
{
    if (length > TEXT_LENGTH_MAX) {
        return "is longer than the limit of 1024 bytes; shorten it";
    }
    const unsigned char *bytes = (const unsigned char *)text;
    bool is_ascii = true;
    for (size_t i = 0; i < length; i++) {
        if (is_control(bytes + i, length - i)) {
            return "has a control character, such as a tab or a line end; remove it";
        }
        is_ascii = is_ascii && bytes[i] < 0x80;
    }
    return is_ascii || is_utf8(text, length) ? NULL : "is not UTF-8; convert it";
}

static bool check_value(const ProtobufCFieldDescriptor *field, const void *value, bool deep,
                        Problem *problem)
{
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        return !deep || text_check_message(*(const ProtobufCMessage *const *)value, deep, problem);
    }
    const char *text = *(const char *const *)value;
    if (text == field->default_value) {
        return true;
    }
    const char *fault = text_fault(text, arena_size_of(text) - 1);
    return fault == NULL || PROBLEM(problem, "the field '%s' %s", field->name, fault);
}

bool text_check_message(const ProtobufCMessage *message, bool deep, Problem *problem)
{
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        if (field->type != PROTOBUF_C_TYPE_STRING && field->type != PROTOBUF_C_TYPE_MESSAGE) {
            continue;
        }
        for (size_t j = 0; j < field_value_count(message, field); j++) {
            if (!check_value(field, field_value(message, field, j), deep, problem)) {
                return false;
            }
        }
    }
    return true;
}
