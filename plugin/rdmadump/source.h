/* A source of records besides the preloaded library: the host's state, a sweep, the kernel.
 *
 * Each lives in a folder of its own, with a CMake fragment that calls rdmadump_source(). It brings
 * its options and its kinds of record, and hands its records to submit.h, which filters, redacts
 * and writes those of every source.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_SOURCE_H
#define RDMADUMP_SOURCE_H

#include "call.h"
#include "options.h"
#include "ring.h"

/* One run of rdmadump. */
struct recording {
    const struct options *options;
    /* The rest is zero when there is no command. */
    struct ring *ring;
    int segment;
    pid_t launcher, command;
    bool warned; /* the user has been told that the command cannot be recorded */
};

struct source_option {
    const char *name; /* without its dashes */
    char letter;      /* 0 for none */
    bool has_argument;
    void (*take)(const char *argument); /* exits if the argument is wrong */
};

/* Any member may be NULL. The operations are listed in the order in which they are called, and all
 * but `run` are called on every source, whatever is being recorded. */
struct source {
    const char *help;                    /* a paragraph of --help */
    const struct source_option *options; /* ends with an empty row */
    const struct verb *verbs;            /* its own kinds of record; ends with an empty row */
    uint64_t tags; /* 1 << tag for each of its own sections, whose secrets `redact` blanks */

    /* Checks its options against each other, and exits if they are wrong. Returns true if they ask
     * for it to be run in place of a command. It may instead set a command of its own. */
    bool (*settle)(struct options *options);
    /* Before the capture is created and the command's process is forked, so it can still write
     * settings to the ring. If it returns false it has said why, and rdmadump exits with 125. */
    bool (*prepare)(const struct recording *recording);

    /* From here on it is in the writing process, and may submit records. The command waits for
     * `start` to return. Descriptors opened earlier stay open only if they are close-on-exec. */
    void (*start)(const struct recording *recording);
    /* Only if `settle` returned true. Returns rdmadump's exit status. */
    int (*run)(const struct recording *recording);
    /* At least every 100 ms while a command or the kernel is recorded. It must not block. */
    void (*poll)(const struct recording *recording);
    /* Sees each record of any source before it is filtered. It may add sections to it, and may
     * submit records of its own, which are written first and which it also sees. */
    void (*observe)(struct call *call);
    /* Comes before `observe`. True if it takes the record, which is then not written. */
    bool (*take)(const struct call *call);
    /* With --redact-keys, blanks the secrets in the sections that this source defines. */
    void (*redact)(struct call *call);
    /* After the last call has been written. */
    void (*stop)(const struct recording *recording);
};

/* The sources that this build has; ends with NULL. */
extern const struct source *const sources[];

bool sources_prepare(const struct recording *recording);
void sources_start(const struct recording *recording);
void sources_poll(const struct recording *recording);
bool sources_take(const struct call *call);
void sources_observe(struct call *call);
void sources_stop(const struct recording *recording);

/* Returns the tags that the sources answer for. */
uint64_t sources_redact(struct call *call);

/* Lets every source settle. True if any of them is to run in place of a command. */
bool sources_settle(struct options *options);

/* Runs those. Returns the first exit status that is not 0. */
int sources_run(const struct recording *recording);

/* For `run` to ask: true once the user has sent a signal to stop, or the capture's reader has
 * gone. The signal also interrupts a system call that is waiting. */
bool source_must_stop(void);

#endif
