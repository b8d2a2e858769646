/* Reports as `tshark -z` prints them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "report_private.h"

#include <epan/stat_tap_ui.h>
#include <epan/tap.h>

#include <string.h>

/* One long cell pushes the rest of its own row along, and does not pad every other row. */
#define MAX_COLUMN_WIDTH 80

static int text_width(const char *text)
{
    return (int)g_utf8_strlen(text, -1);
}

/* The width of each column of the table that starts at `first`. */
static int *measure_table(const report_page *page, unsigned first)
{
    const report_column *columns = g_array_index(page->entries, page_entry, first).columns;
    unsigned count = report_column_count(columns);
    int *widths = wmem_alloc_array(page->scope, int, count);

    for (unsigned column = 0; column < count; column++)
        widths[column] = text_width(columns[column].title);
    for (unsigned i = first + 1; i < page->entries->len; i++) {
        const page_entry *entry = &g_array_index(page->entries, page_entry, i);
        if (entry->kind == ENTRY_TABLE)
            break;
        for (unsigned column = 0; entry->kind == ENTRY_ROW && column < count; column++)
            widths[column] =
                CLAMP(text_width(entry->cells[column]), widths[column], MAX_COLUMN_WIDTH);
    }
    return widths;
}

/* With no cells, prints the columns' titles. */
static void print_row(const report_column *columns, const char **cells, const int *widths)
{
    int gap = 0;

    for (unsigned i = 0; columns[i].title; i++) {
        const char *text = cells ? cells[i] : columns[i].title;
        int padding = MAX(widths[i] - text_width(text), 0);

        gap += columns[i].numeric ? padding : 0;
        if (text[0]) {
            printf("%*s%s", gap, "", text);
            gap = 0;
        }
        gap += 2 + (columns[i].numeric ? 0 : padding);
    }
    putchar('\n');
}

/* Prints the table that starts at `first`, and returns the entry after it. */
static unsigned print_table(const report_page *page, unsigned first)
{
    const page_entry *table = &g_array_index(page->entries, page_entry, first);
    const int *widths = measure_table(page, first);
    unsigned next = first + 1;

    if (first > 0)
        putchar('\n');
    if (table->text[0])
        puts(table->text);
    print_row(table->columns, NULL, widths);
    for (; next < page->entries->len; next++) {
        const page_entry *entry = &g_array_index(page->entries, page_entry, next);
        if (entry->kind == ENTRY_TABLE)
            break;
        if (entry->kind == ENTRY_ROW)
            print_row(entry->columns, entry->cells, widths);
        else if (entry->kind == ENTRY_DETAIL)
            printf("    %s\n", entry->text);
        else
            printf("%s%s\n", entry[-1].kind == ENTRY_LINE ? "" : "\n", entry->text);
    }
    return next;
}

static void draw(void *data)
{
    report_run *run = data;

    if (run->definition->print) {
        run->definition->print(run->state, stdout);
        return;
    }

    report_page *page = report_page_new(run);
    for (unsigned i = 0; i < page->entries->len;) {
        const page_entry *entry = &g_array_index(page->entries, page_entry, i);
        if (entry->kind == ENTRY_TABLE) {
            i = print_table(page, i);
        } else {
            puts(entry->text);
            i++;
        }
    }
    report_page_free(page);
}

static tap_packet_status packet(void *data, packet_info *pinfo, epan_dissect_t *edt _U_,
                                TAPPED(tapped))
{
    report_run *run = data;

    run->definition->packet(run->state, pinfo, tapped);
    return TAP_PACKET_REDRAW;
}

/* `option` is the report's name, then perhaps a comma and a display filter. */
static bool listen(const report_definition *definition, const char *option)
{
    const char *rest = option + strlen(definition->name);

    if (rest[0] && rest[0] != ',') {
        g_printerr("rdmashark: there is no report \"%s\"; did you mean -z %s[,FILTER]?\n", option,
                   definition->name);
        return false;
    }

    const char *filter = rest[0] && rest[1] && !definition->take_arguments ? rest + 1 : NULL;
    report_run *run = report_run_new(definition, filter != NULL);
    if (definition->take_arguments)
        report_run_set_arguments(run, rest[0] ? rest + 1 : "");

    GString *error = register_tap_listener(definition->tap, run, filter, TL_REQUIRES_NOTHING,
                                           report_run_reset, packet, draw, report_run_free);
    if (error) {
        g_printerr("rdmashark: -z %s: %s\n", definition->name, error->str);
        g_string_free(error, true);
        report_run_free(run);
    }
    return !error;
}

static stat_init_result start(const char *option, void *definition)
{
    STAT_INIT_RETURN(listen(definition, option));
}

void report_register_text(const report_definition *definition)
{
    stat_tap_ui ui = {
        .group = REGISTER_STAT_GROUP_GENERIC, .cli_string = definition->name, .tap_init_cb = start};

    register_stat_tap_ui(&ui, (void *)definition);
}
