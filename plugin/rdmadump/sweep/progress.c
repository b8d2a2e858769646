/* Tells the user how far a sweep has come.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static bool silent, on_terminal;
static char step[80];
static size_t percent_shown;

void progress_init(bool quiet)
{
    silent = quiet;
    on_terminal = !quiet && isatty(STDERR_FILENO);
}

void progress_step(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(step, sizeof step, format, arguments);
    va_end(arguments);
    percent_shown = 0;
    if (on_terminal)
        fprintf(stderr, ERASE_LINE "rdmadump: %s ", step);
    else if (!silent)
        fprintf(stderr, "rdmadump: %s\n", step);
}

void progress_part(size_t done, size_t total)
{
    size_t percent = 100 * done / total;

    if (on_terminal && percent != percent_shown)
        fprintf(stderr, ERASE_LINE "rdmadump: %s, %zu%% ", step, percent);
    percent_shown = percent;
}

void progress_clear(void)
{
    if (on_terminal)
        fputs(ERASE_LINE, stderr);
}
