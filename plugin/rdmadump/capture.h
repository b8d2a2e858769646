/* One capture file or stream, which always ends with a whole record.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_CAPTURE_H
#define RDMADUMP_CAPTURE_H

#include <stddef.h>
#include <sys/types.h>

#include "call.h"
#include "options.h"

struct capture {
    const struct options *options;
    char *path;   /* NULL for standard output */
    int fd;       /* -1 while it rests */
    bool regular; /* it can be rewritten and cut short */
    bool reader_left;
    int error; /* the first that writing met */
    unsigned rotations;
    uint64_t size;        /* of what has been written to the current file */
    uint64_t last_offset; /* of its last record; 0 if it has none */
    struct tally {
        uint64_t finished, unfinished, lost, background;
    } last, total;   /* what that record stands for; what all of them do */
    uint64_t untold; /* lost records that no file could be told of */
    uint8_t *buffer;
    size_t buffered, capacity;
};

/* Takes over `path`, creates the file and writes its header. False, with errno set, if not:
 * to EWOULDBLOCK if another rdmadump is writing it. */
bool capture_open(struct capture *capture, char *path, const struct options *options);

/* False if other users may read the file. */
bool capture_is_private(const struct capture *capture);

void capture_add(struct capture *capture, const uint8_t *frame, size_t length, uint64_t time);
void capture_add_lost(struct capture *capture, uint64_t count);
void capture_copy_lost(struct capture *capture, const struct call *lost, uint64_t time);
void capture_flush(struct capture *capture);

/* Flushes, and gives up the descriptor and the buffer until there is more to write. */
void capture_rest(struct capture *capture);

#endif
