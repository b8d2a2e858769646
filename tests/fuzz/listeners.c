/* The targets of the linker's --wrap options; see listeners.h.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "listeners.h"

#include "base/compat.h"

#include <epan/stat_tap_ui.h>
#include <epan/tap.h>

#define MAX_REPORTS 64

typedef struct {
    stat_tap_ui ui;
    void *data;
} known_report;

static known_report reports[MAX_REPORTS];
static unsigned report_count;
static GSList *running;

GString *__real_register_tap_listener(const char *, void *, const char *, unsigned, tap_reset_cb,
                                      tap_packet_cb, tap_draw_cb, tap_finish_cb);

void __wrap_register_stat_tap_ui(stat_tap_ui *ui, void *data)
{
    g_assert(report_count < MAX_REPORTS);
    reports[report_count++] = (known_report){*ui, data};
}

GString *__wrap_register_tap_listener(const char *tap, void *data, const char *filter,
                                      unsigned flags, tap_reset_cb reset, tap_packet_cb packet,
                                      tap_draw_cb draw, tap_finish_cb finish)
{
    running = g_slist_prepend(running, data);
    return __real_register_tap_listener(tap, data, filter, flags, reset, packet, draw, finish);
}

void listeners_start(unsigned choice, bool filtered)
{
    const known_report *report = &reports[choice % report_count];
    const char *name = report->ui.cli_string;
    /* This report takes two nodes, here by their LIDs, in place of a filter. */
    const char *rest = g_str_equal(name, "ibmad,path") ? ",1,2"
                       : filtered                      ? ",frame.number & 2"
                                                       : "";
    g_autofree char *option = g_strconcat(name, rest, NULL);

    report->ui.tap_init_cb(option, report->data);
}

void listeners_stop(void)
{
    g_slist_free_full(running, remove_tap_listener);
    running = NULL;
}
