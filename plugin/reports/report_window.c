/* Reports as windows under Statistics.
 *
 * Wireshark's table dialog expects counters that grow frame by frame. It never says when the
 * capture has been read, and it cannot drop a row or rename a table that it has once shown. A
 * report is only known at the end, so each window listens to the "frame" tap as well. That
 * listener is drawn just after the dialog's: it publishes the tables each time, and takes them
 * back at the next frame. The dialog's last look therefore finds the finished report alone.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "report_private.h"

#include <epan/stat_tap_ui.h>
#include <epan/tap.h>

#include <string.h>

typedef struct {
    stat_tap_table_ui ui; /* first, since it is all that the dialog's callbacks get */
    report_run *run;
    bool listening;
    bool requested;  /* the dialog is about to read the capture */
    bool collecting; /* the current read is the dialog's */
    /* An open dialog points into the tables that it showed, so they stay until it closes. */
    stat_tap_table_ui withdrawn;
    GStringChunk *strings;
    unsigned row_number;
} window;

static GSList *windows;

static void withdraw_tables(window *self)
{
    GArray *tables = self->ui.tables;

    g_array_append_vals(self->withdrawn.tables, tables->data, tables->len);
    g_array_set_size(tables, 0);
}

/* The dialog sorts tables by their titles, so each title starts with its place. */
static stat_tap_table *add_table(window *self, const char *title, int digits)
{
    g_autofree char *numbered =
        g_strdup_printf("%0*u.  %s", digits, self->ui.tables->len + 1, title);
    stat_tap_table *table = stat_tap_init_table(g_string_chunk_insert(self->strings, numbered),
                                                (int)self->ui.nfields, 0, NULL);

    stat_tap_add_table(&self->ui, table);
    return table;
}

static const char *cell_text(window *self, const char *text, bool numeric)
{
    /* Cells sort as text, so numbers are padded to line up their digits. The dialog's CSV export
     * escapes nothing, so a cell must neither close its quotes nor start a formula. */
    int padding = numeric ? MAX(10 - (int)strspn(text, "0123456789"), 0) : 0;
    if (text[0] && text[1] && strchr("=+-@", text[0]))
        padding = MAX(padding, 1);

    g_autofree char *cell = g_strdup_printf("%*s%s", padding, "", text);
    return g_string_chunk_insert_const(self->strings, g_strdelimit(cell, "\"", '\''));
}

/* With no cells, adds the columns' titles. The first field keeps the report's order. A list
 * of sentences goes in the last column, the one that may be of any length. */
static void add_row(window *self, stat_tap_table *table, const report_column *columns,
                    const char **cells)
{
    stat_tap_table_item_type *row = g_new(stat_tap_table_item_type, table->num_fields);
    unsigned count = MIN(report_column_count(columns), table->num_fields - 1);

    row[0] = (stat_tap_table_item_type){TABLE_ITEM_UINT, .value.uint_value = self->row_number++};
    for (unsigned i = 1; i < table->num_fields; i++)
        row[i] = (stat_tap_table_item_type){TABLE_ITEM_STRING, .value.string_value = ""};
    for (unsigned i = 0; i < count; i++) {
        unsigned place = count == 1 ? table->num_fields - 1 : i + 1;
        row[place].value.string_value =
            cell_text(self, cells ? cells[i] : columns[i].title, columns[i].numeric);
    }
    stat_tap_init_table_row(table, table->num_elements, table->num_fields, row);
    g_free(row);
}

/* The window's headings suit the main table; any other starts with a row of its own. */
static stat_tap_table *start_table(window *self, const page_entry *entry, int digits)
{
    const report_definition *definition = self->run->definition;
    bool is_list = report_column_count(entry->columns) == 1;
    bool needs_headings = entry->columns != definition->columns && !is_list;
    const char *untitled = is_list ? entry->columns[0].title : definition->title;
    stat_tap_table *table = add_table(self, entry->text[0] ? entry->text : untitled, digits);

    self->row_number = needs_headings ? 0 : 1;
    if (needs_headings)
        add_row(self, table, entry->columns, NULL);
    return table;
}

/* Unless details have a column, each takes a row that shares the number of the last. */
static void add_detail(window *self, stat_tap_table *table, const char *detail)
{
    static const report_column sentence[] = {{"Detail", false}, {0}};

    if (self->run->definition->detail_column) {
        stat_tap_get_field_data(table, table->num_elements - 1, table->num_fields - 1)
            ->value.string_value = cell_text(self, detail, false);
        return;
    }

    g_autofree char *indented = g_strconcat("    ", detail, NULL);
    self->row_number--;
    add_row(self, table, sentence, (const char *[]){indented});
}

static int title_digits(const report_page *page)
{
    unsigned titles = 0;

    for (unsigned i = 0; i < page->entries->len; i++) {
        entry_kind kind = g_array_index(page->entries, page_entry, i).kind;
        titles += kind == ENTRY_LINE || kind == ENTRY_TABLE;
    }
    return g_snprintf(NULL, 0, "%u", titles);
}

static void publish_page(window *self, const report_page *page)
{
    int digits = title_digits(page);
    stat_tap_table *table = NULL;

    for (unsigned i = 0; i < page->entries->len; i++) {
        const page_entry *entry = &g_array_index(page->entries, page_entry, i);

        if (entry->kind == ENTRY_LINE && entry->text[0]) {
            add_table(self, entry->text, digits);
        } else if (entry->kind == ENTRY_TABLE) {
            table = start_table(self, entry, digits);
        } else if (entry->kind == ENTRY_ROW && table) {
            add_row(self, table, entry->columns, entry->cells);
        } else if (entry->kind == ENTRY_DETAIL && table) {
            add_detail(self, table, entry->text);
        }
    }
    /* The dialog hides the title of a lone table, and here the title is all there is. */
    if (self->ui.tables->len == 1 && !table)
        stat_tap_add_table(&self->ui, stat_tap_init_table("", (int)self->ui.nfields, 0, NULL));
}

static void on_read_start(void *data)
{
    window *self = data;

    self->collecting = self->requested;
    self->requested = false;
    report_run_reset(self->run);
}

static tap_packet_status on_frame(void *data, packet_info *pinfo _U_, epan_dissect_t *edt _U_,
                                  TAPPED(tapped _U_))
{
    window *self = data;

    if (!self->collecting)
        return TAP_PACKET_DONT_REDRAW;
    withdraw_tables(self);
    return TAP_PACKET_REDRAW;
}

static void on_draw(void *data)
{
    window *self = data;

    if (!self->collecting)
        return;
    withdraw_tables(self);

    report_page *page = report_page_new(self->run);
    publish_page(self, page);
    report_page_free(page);
}

/* A run's state points into the file's. */
static void on_file_closed(void)
{
    for (GSList *item = windows; item; item = item->next)
        ((window *)item->data)->collecting = false;
}

static tap_packet_status on_dialog_packet(void *data, packet_info *pinfo, epan_dissect_t *edt _U_,
                                          TAPPED(tapped))
{
    window *self = (window *)((stat_data_t *)data)->stat_tap_data;

    self->run->definition->packet(self->run->state, pinfo, tapped);
    return TAP_PACKET_REDRAW;
}

static void on_dialog_fill(stat_tap_table_ui *ui)
{
    window *self = (window *)ui;

    /* Closing the last dialog empties the list. */
    if (ui->tables->len == 0) {
        free_stat_tables(&self->withdrawn);
        g_string_chunk_clear(self->strings);
    }
    withdraw_tables(self);
    self->requested = true;

    if (!self->listening)
        self->listening = !register_tap_listener("frame", self, NULL, TL_REQUIRES_NOTHING,
                                                 on_read_start, on_frame, on_draw, NULL);
}

static stat_tap_table_item *describe_columns(const report_definition *definition, unsigned count)
{
    const report_column *columns = definition->columns;
    stat_tap_table_item *items =
        wmem_alloc_array(wmem_epan_scope(), stat_tap_table_item, count + 1);

    items[0] = (stat_tap_table_item){TABLE_ITEM_UINT, TAP_ALIGN_RIGHT, "#", "%u"};
    for (unsigned i = 0; i < count; i++)
        items[i + 1] = (stat_tap_table_item){
            TABLE_ITEM_STRING, columns[i].numeric ? TAP_ALIGN_RIGHT : TAP_ALIGN_LEFT,
            columns[i].title ? columns[i].title : definition->detail_column, "%s"};
    return items;
}

void report_register_window(const report_definition *definition)
{
    static tap_param filter = {PARAM_FILTER, "filter", "Filter", NULL, true};
    unsigned count = report_column_count(definition->columns) + (definition->detail_column != NULL);
    window *self = wmem_new0(wmem_epan_scope(), window);

    self->ui = (stat_tap_table_ui){
        .group = REGISTER_PACKET_STAT_GROUP_UNSORTED,
        .title = wmem_strdup_printf(wmem_epan_scope(), "RDMA %s", definition->title),
        .tap_name = definition->tap,
        .cli_string = definition->name,
        .stat_tap_init_cb = on_dialog_fill,
        .packet_func = on_dialog_packet,
        .nfields = count + 1,
        .fields = describe_columns(definition, count),
        .nparams = 1,
        .params = &filter,
        .tables = g_array_new(false, false, sizeof(stat_tap_table *)),
    };
    self->withdrawn.tables = g_array_new(false, false, sizeof(stat_tap_table *));
    self->strings = g_string_chunk_new(4096);
    /* The dialog does not say whether it has a filter. */
    self->run = report_run_new(definition, true);

    if (!windows)
        register_cleanup_routine(on_file_closed);
    windows = g_slist_prepend(windows, self);
    register_stat_tap_table_ui(&self->ui);
}
