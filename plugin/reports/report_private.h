/* What the text and window forms of a report share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_REPORT_PRIVATE_H
#define RDMASHARK_REPORT_PRIVATE_H

#include "report.h"

typedef enum {
    ENTRY_LINE,
    ENTRY_TABLE,
    ENTRY_ROW,
    ENTRY_DETAIL
} entry_kind;

typedef struct {
    entry_kind kind;
    const char *text;             /* a line, a detail or a table's title */
    const report_column *columns; /* of a table or a row */
    const char **cells;           /* of a row */
} page_entry;

struct report_page {
    wmem_allocator_t *scope;
    GArray *entries;
    page_entry table;   /* the table being filled */
    bool table_started; /* it has a row, and so an entry */
    const char **cells; /* the row being filled */
    unsigned next_cell;
};

/* One run of a report over a capture. */
typedef struct {
    const report_definition *definition;
    bool filtered;
    wmem_allocator_t *scope;
    void *state;
    char *arguments;
} report_run;

report_run *report_run_new(const report_definition *definition, bool filtered);
void report_run_set_arguments(report_run *run, const char *text);
/* These two suit register_tap_listener(). */
void report_run_reset(void *run);
void report_run_free(void *run);

unsigned report_column_count(const report_column *columns);
report_page *report_page_new(const report_run *run);
void report_page_free(report_page *page);

void report_register_text(const report_definition *definition);
void report_register_window(const report_definition *definition);

#endif
