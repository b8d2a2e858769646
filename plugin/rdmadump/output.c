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
#include <sys/stat.h>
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
static struct stat
    at_start; /* of the first file, to read the time from the file system's own clock */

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
        if (errno == EWOULDBLOCK && path)
            warnx("another rdmadump is writing %s; give each its own name, with %%h and %%p", path);
        else
            warn("cannot write %s", path ? path : "to standard output");
        return false;
    }
    if (!options->redact && !capture_is_private(&first.capture))
        warnx("other users can read %s, and the capture will hold keys; see --redact-keys",
              path ? path : "the file that standard output goes to");
    fstat(first.capture.fd, &at_start);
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

/* A process's file is not kept open, and so not locked. One that has been written since we started
 * belongs to another rdmadump: on another host, perhaps, with a process of the same number. */
static bool is_taken(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           (status.st_mtim.tv_sec != at_start.st_mtim.tv_sec
                ? status.st_mtim.tv_sec > at_start.st_mtim.tv_sec
                : status.st_mtim.tv_nsec >= at_start.st_mtim.tv_nsec);
}

/* NULL if it cannot be created. */
static struct process_file *create_file(pid_t pid)
{
    char *path = expand(options->file, pid);

    if (is_taken(path)) {
        free(path);
        return NULL;
    }

    struct process_file *file = calloc(1, sizeof *file);
    if (!file)
        err(EXIT_OWN_ERROR, NULL);
    file->pid = pid;
    if (!capture_open(&file->capture, path, options)) {
        bool locked = errno == EWOULDBLOCK;

        if (!first.capture.error && !locked)
            first.capture.error = errno;
        if (file->capture.fd >= 0 && !locked)
            unlink(path);
        close(file->capture.fd);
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
