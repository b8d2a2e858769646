/* Names the captures, and finds the one for each record.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "output.h"

#include <err.h>
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct process_file {
    pid_t pid;
    bool busy;
    struct capture capture;
    struct process_file *next, *next_busy;
};

/* Files that are open or hold a buffer at one time, besides the first. */
#define MAX_BUSY 64

static const struct options *options;
static bool per_process;
static struct process_file first; /* the command's own, and the head of the list of all */
static struct process_file *busy;
static unsigned busy_count;
static void *by_pid;

/* NULL if the pattern has an unknown % code. */
static char *expand(const char *pattern, pid_t pid)
{
    char *path = NULL;
    size_t size;
    FILE *stream = open_memstream(&path, &size);
    bool valid = true;

    if (!stream)
        err(EXIT_OWN_ERROR, NULL);
    for (const char *at = pattern; *at && valid; at++) {
        if (*at != '%' || options->extcap) {
            fputc(*at, stream);
        } else if (*++at == 'h') {
            fputs(options->host, stream);
        } else if (*at == 'p') {
            fprintf(stream, "%d", (int)pid);
            per_process = true;
        } else {
            fputc('%', stream);
            valid = *at == '%';
        }
    }
    if (fclose(stream) != 0)
        err(EXIT_OWN_ERROR, NULL);
    if (valid)
        return path;
    free(path);
    return NULL;
}

bool output_open(const struct options *chosen, pid_t command)
{
    char *path = NULL;

    options = chosen;
    first.pid = command;
    if (options->file && !(path = expand(options->file, command))) {
        warnx("%s: a file name may hold %%h, %%p and %%%%, and no other %% code", options->file);
        return false;
    }
    if (!capture_open(&first.capture, path, options)) {
        warn("cannot write %s", path ? path : "to standard output");
        return false;
    }
    if (options->file_size && !(path && first.capture.regular)) {
        warnx("--file-size needs a file, not a pipe or a device");
        return false;
    }
    return true;
}

void output_leave(void)
{
    close(first.capture.fd);
}

struct capture *output_main(void)
{
    return &first.capture;
}

static int compare_pids(const void *left, const void *right)
{
    pid_t a = ((const struct process_file *)left)->pid;
    pid_t b = ((const struct process_file *)right)->pid;

    return (a > b) - (a < b);
}

/* NULL if it cannot be created. */
static struct process_file *create_file(pid_t pid)
{
    struct process_file *file = calloc(1, sizeof *file);

    if (!file)
        err(EXIT_OWN_ERROR, NULL);
    file->pid = pid;
    if (!capture_open(&file->capture, expand(options->file, pid), options)) {
        if (!first.capture.error)
            first.capture.error = errno;
        if (file->capture.fd >= 0) {
            close(file->capture.fd);
            unlink(file->capture.path);
        }
        free(file->capture.path);
        free(file);
        return NULL;
    }
    file->next = first.next;
    first.next = file;
    if (!tsearch(file, &by_pid, compare_pids))
        err(EXIT_OWN_ERROR, NULL);
    return file;
}

struct capture *output_for(pid_t pid)
{
    if (!per_process || !pid || pid == first.pid)
        return &first.capture;
    if (busy_count == MAX_BUSY)
        output_flush();

    struct process_file **found = tfind(&(struct process_file){.pid = pid}, &by_pid, compare_pids);
    struct process_file *file = found ? *found : create_file(pid);
    if (!file)
        return &first.capture; /* better in the wrong file than in none */
    if (!file->busy) {
        file->busy = true;
        file->next_busy = busy;
        busy = file;
        busy_count++;
    }
    return &file->capture;
}

void output_flush(void)
{
    capture_flush(&first.capture);
    for (; busy; busy = busy->next_busy) {
        capture_rest(&busy->capture);
        busy->busy = false;
    }
    busy_count = 0;
}

static bool is_spare(const struct process_file *file)
{
    const struct tally *total = &file->capture.total;

    return file == &first && first.next &&
           !(total->finished + total->unfinished + total->lost + total->background);
}

struct output_summary output_summarise(void)
{
    struct output_summary summary = {0};

    for (const struct process_file *file = &first; file; file = file->next) {
        const struct capture *capture = &file->capture;
        unsigned keep = options->file_count;

        summary.total.finished += capture->total.finished;
        summary.total.unfinished += capture->total.unfinished;
        summary.total.background += capture->total.background;
        summary.total.lost += capture->total.lost + capture->untold;
        if (!is_spare(file))
            summary.files += keep && capture->rotations >= keep ? keep : capture->rotations + 1;
        if (!summary.error)
            summary.error = capture->error;
    }
    return summary;
}

void output_tidy(void)
{
    if (is_spare(&first))
        unlink(first.capture.path);
}

void output_discard(void)
{
    if (first.capture.regular && first.capture.path)
        unlink(first.capture.path);
}
