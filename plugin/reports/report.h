/* One definition gives a report both as `tshark -z` text and as a Statistics window.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_REPORT_H
#define RDMASHARK_REPORT_H

#include "base/compat.h"

#include <stdio.h>

/* A list ends with {0}. */
typedef struct {
    const char *title;
    bool numeric; /* aligned right, and sorted as a number */
} report_column;

/* Lines of prose and tables, in order. */
typedef struct report_page report_page;

typedef struct {
    const char *name;  /* after -z: "ibmad,links" */
    const char *title; /* in the Statistics menu: "Links"; NULL for no window */
    const char *tap;
    /* Makes the state of one run of the report, all of it in `scope`. */
    void *(*create)(wmem_allocator_t *scope, bool filtered);
    /* Called for what each frame that passes the filter queued on the tap. */
    void (*packet)(void *state, const packet_info *pinfo, const void *tapped);
    /* `fill`, `print`, or both when the text is not the window's table. They may run more than
     * once, with more frames in between. */
    void (*fill)(void *state, report_page *page);
    void (*print)(void *state, FILE *out);
    /* The window's columns: those of the main table, which no other table may outnumber. */
    const report_column *columns;
    /* For a report without a window that takes no filter. It is given what follows the comma after
     * the report's name, or "", each time that the state has been made. */
    void (*take_arguments)(void *state, const char *text);
    /* For a report whose rows have one detail each: the title of the window's column for them. */
    const char *detail_column;
} report_definition;

/* Call it while protocols register, after register_tap(). */
void report_register(const report_definition *definition);

/* Strings are copied, and must be printable UTF-8 (see text.h). */
void report_line(report_page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* `title` may be NULL. A table that gets no rows is left out. */
void report_table(report_page *page, const char *title, const report_column *columns);
/* The next cell of the table; a row ends after its last column. */
void report_cell(report_page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A sentence about the row that just ended, too long for a column. */
void report_detail(report_page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Scratch memory that lasts until the page has been shown. */
wmem_allocator_t *report_scope(report_page *page);

#endif
