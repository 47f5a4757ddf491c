#include "client/import/awards/status.h"

#include "client/import/awards/words.h"

/* As from words_bare. */
static const char granted_words[] =
    " active approved awarded granted accepted allocated funded current open enabled valid "
    "confirmed renewed extended running ongoing live paid ok ";
static const char refused_words[] =
    " denied rejected declined refused unsuccessful notapproved notawarded notfunded notgranted "
    "unfunded pending submitted requested proposed underreview inreview awaitingapproval "
    "pendingapproval pendingreview paymentpending paymentrequested paymentdeclined waitlisted "
    "deferred draft onhold expired revoked withdrawn cancelled canceled terminated inactive "
    "disabled suspended archived deleted removed superseded void ";
/* In other columns these are common, and say nothing of the award. */
static const char refused_only_as_status[] = " new closed ended completed finished ";
static const char other_meanings[] =
    " gpuhour gpuhours gpuh nodehour nodehours nodeh coreminutes cpuminutes coreseconds cpuseconds "
    "storage usd eur dollars euros thousands millions monthly permonth quarterly perquarter "
    "withdrawal deduction debit refund reduction transfer ";

static bool says_yes(const char *cell)
{
    return words_include(" yes y true x 1 ", cell);
}

static bool says_no(const char *cell)
{
    return words_include(" no n false 0 ", cell);
}

static bool says_granted(const char *cell)
{
    return says_yes(cell) || words_include(granted_words, words_bare(cell).text);
}

static bool says_refused(const char *cell)
{
    ShortText bare = words_bare(cell);
    return says_no(cell) || words_include(refused_words, bare.text) ||
           words_include(refused_only_as_status, bare.text);
}

bool status_is_known(const char *cell)
{
    return says_granted(cell) || says_no(cell) ||
           words_include(refused_words, words_bare(cell).text);
}

static bool check_unread_cell(const char *cell, Error *error)
{
    ShortText bare = words_bare(cell);
    if (words_include(refused_words, bare.text)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' suggests that this is not granted; remove the row, or else that word",
                    cell);
    }
    return !words_include(other_meanings, bare.text) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%s' suggests that this is no award in core-hours for a year; convert or remove "
                "the row, or else remove that word",
                cell);
}

/* For a cell that is not blank. */
static bool read_cell(Field field, const char *cell, bool *is_refused, Error *error)
{
    if (field == FIELD_STATUS) {
        *is_refused = says_refused(cell);
        return *is_refused || says_granted(cell) ||
               FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' does not say whether this is granted; write 'approved' or 'denied', or "
                    "remove the column",
                    cell);
    }
    *is_refused = says_yes(cell) || words_include(refused_words, words_bare(cell).text);
    return *is_refused || says_no(cell) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is neither yes nor no", cell);
}

static bool check_unread_cells(const Header *header, const SheetRow *row, Error *error)
{
    for (size_t i = 0; i < header_cell_count(header, row); i++) {
        Field field = header->fields[i];
        bool is_unread = field == FIELD_UNKNOWN || field == FIELD_OTHER_AMOUNT ||
                         field == FIELD_RESOURCE || field == FIELD_REASON;
        if (is_unread && !check_unread_cell(row->cells[i], error)) {
            return FAIL_IN(error, "%s", header->row->cells[i]);
        }
    }
    return true;
}

bool status_read(const Header *header, const SheetRow *row, size_t *refusal, Error *error)
{
    *refusal = SIZE_MAX;
    bool is_clear = true;
    bool has_status = false;
    for (size_t i = 0; i < header_cell_count(header, row); i++) {
        Field field = header->fields[i];
        bool is_refused = false;
        if ((field != FIELD_STATUS && field != FIELD_REFUSAL) || cell_is_blank(row->cells[i])) {
            continue;
        }
        if (!read_cell(field, row->cells[i], &is_refused, error)) {
            is_clear = FAIL_IN(error, "%s", header->row->cells[i]);
        } else if (is_refused) {
            *refusal = i;
            return true;
        }
        has_status = has_status || field == FIELD_STATUS;
    }
    if (!is_clear || cell_is_blank(header_cell(header, row, FIELD_AMOUNT))) {
        return is_clear;
    }
    if (header_has(header, FIELD_STATUS) && !has_status) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s is empty; write 'approved' or 'denied'",
                    header_cell(header, header->row, FIELD_STATUS));
    }
    return check_unread_cells(header, row, error);
}
