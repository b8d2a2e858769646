/* Runs of a report, and the pages that they fill.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "report_private.h"

#include <errno.h>

/* Formats a variadic function's arguments into `text`. */
#define FORMAT_ARGUMENTS(text, page, format)                                                       \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        (text) = wmem_strdup_vprintf((page)->scope, format, arguments);                            \
        va_end(arguments);                                                                         \
    } while (0)

void report_register(const report_definition *definition)
{
    /* A -z name has one meaning in a program: `wireshark -z ibmad,links` opens the window. */
    if (definition->title && g_ascii_strcasecmp(program_invocation_short_name, "wireshark") == 0)
        report_register_window(definition);
    else
        report_register_text(definition);
}

report_run *report_run_new(const report_definition *definition, bool filtered)
{
    report_run *run = g_new(report_run, 1);

    *run = (report_run){definition, filtered, .scope = wmem_allocator_new(WMEM_ALLOCATOR_BLOCK)};
    run->state = definition->create(run->scope, filtered);
    return run;
}

void report_run_set_arguments(report_run *run, const char *text)
{
    run->arguments = g_strdup(text);
    run->definition->take_arguments(run->state, text);
}

void report_run_reset(void *data)
{
    report_run *run = data;

    wmem_free_all(run->scope);
    run->state = run->definition->create(run->scope, run->filtered);
    if (run->arguments)
        run->definition->take_arguments(run->state, run->arguments);
}

void report_run_free(void *data)
{
    report_run *run = data;

    wmem_destroy_allocator(run->scope);
    g_free(run->arguments);
    g_free(run);
}

report_page *report_page_new(const report_run *run)
{
    report_page *page = g_new0(report_page, 1);

    page->scope = wmem_allocator_new(WMEM_ALLOCATOR_BLOCK);
    page->entries = g_array_new(false, false, sizeof(page_entry));
    run->definition->fill(run->state, page);
    return page;
}

void report_page_free(report_page *page)
{
    g_array_unref(page->entries);
    wmem_destroy_allocator(page->scope);
    g_free(page);
}

wmem_allocator_t *report_scope(report_page *page)
{
    return page->scope;
}

unsigned report_column_count(const report_column *columns)
{
    unsigned count = 0;

    while (columns[count].title)
        count++;
    return count;
}

void report_line(report_page *page, const char *format, ...)
{
    page_entry entry = {.kind = ENTRY_LINE};

    FORMAT_ARGUMENTS(entry.text, page, format);
    g_array_append_val(page->entries, entry);
}

void report_detail(report_page *page, const char *format, ...)
{
    page_entry entry = {.kind = ENTRY_DETAIL};

    FORMAT_ARGUMENTS(entry.text, page, format);
    g_array_append_val(page->entries, entry);
}

void report_table(report_page *page, const char *title, const report_column *columns)
{
    page->table =
        (page_entry){ENTRY_TABLE, wmem_strdup(page->scope, title ? title : ""), .columns = columns};
    page->table_started = false;
    page->next_cell = 0;
}

void report_cell(report_page *page, const char *format, ...)
{
    const report_column *columns = page->table.columns;

    if (page->next_cell == 0)
        page->cells = wmem_alloc_array(page->scope, const char *, report_column_count(columns));
    FORMAT_ARGUMENTS(page->cells[page->next_cell++], page, format);
    if (columns[page->next_cell].title)
        return;

    if (!page->table_started)
        g_array_append_val(page->entries, page->table);
    page->table_started = true;

    page_entry row = {ENTRY_ROW, .columns = columns, .cells = page->cells};
    g_array_append_val(page->entries, row);
    page->next_cell = 0;
}
