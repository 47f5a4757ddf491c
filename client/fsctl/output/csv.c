#include "client/fsctl/output/csv.h"

#include <csv.h>
#include <inttypes.h>

#include "lib/common/amount.h"
#include "lib/common/memory.h"

static void begin_cell(CsvRow *row)
{
    fputs(row->has_cells ? "," : "", stdout);
    row->has_cells = true;
}

void csv_row_add_text(CsvRow *row, const char *text)
{
    begin_cell(row);
    bool seems_formula = strspn(text + strspn(text, " "), "=+-@") > 0;
    size_t size = strlen(text) + 2;
    char *cell = memory_new(size, 1);
    snprintf(cell, size, "%s%s", seems_formula ? "'" : "", text);
    /* libcsv quotes every cell that it writes, so a cell that needs no quotes bypasses it. */
    if (strpbrk(cell, "\",; ") != NULL) {
        csv_fwrite(stdout, cell, strlen(cell));
    } else {
        fputs(cell, stdout);
    }
    free(cell);
}

void csv_row_add_core_hours(CsvRow *row, int64_t core_seconds)
{
    begin_cell(row);
    int64_t hours = imaxabs(core_seconds / SECONDS_PER_HOUR);
    int64_t seconds = imaxabs(core_seconds % SECONDS_PER_HOUR);
    int64_t decimals = (seconds * 10000 + SECONDS_PER_HOUR / 2) / SECONDS_PER_HOUR;
    printf("%s%" PRId64 ".%04" PRId64, core_seconds < 0 ? "-" : "", hours, decimals);
}

void csv_row_add_integer(CsvRow *row, int64_t integer)
{
    begin_cell(row);
    printf("%" PRId64, integer);
}

void csv_row_add_real(CsvRow *row, double real)
{
    begin_cell(row);
    printf("%.12g", real);
}

void csv_row_end(CsvRow *row)
{
    putchar('\n');
    row->has_cells = false;
}
