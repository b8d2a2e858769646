/* Writes one capture: buffering, rotation, and what to do when the disk or the reader fails.
 *
 * libpcap lays out the bytes, into our buffer rather than straight into the file: stdio would not
 * say how much of a failed write arrived, and so which records were lost.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "capture.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pcap/pcap.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "ring.h"
#include "rotation.h"

#define FLUSH_AT 65536
#define FILE_HEADER sizeof(struct pcap_file_header)
#define MAX_LOST_FRAME 256

/* A record's header in the file, where times are 32 bits wide, unlike in struct pcap_pkthdr. */
enum {
    PACKET_HEADER = 16,
    PACKET_LENGTH_AT = 8
};

static pcap_dumper_t *dumper;
static struct capture *target; /* of the dumper's bytes */
static uint8_t file_header[FILE_HEADER];

static ssize_t collect(void *cookie, const char *bytes, size_t length)
{
    (void)cookie;
    if (target->buffered + length > target->capacity) {
        target->capacity = 2 * (target->buffered + length);
        target->buffer = realloc(target->buffer, target->capacity);
        if (!target->buffer)
            err(EXIT_OWN_ERROR, NULL);
    }
    memcpy(target->buffer + target->buffered, bytes, length);
    target->buffered += length;
    return (ssize_t)length;
}

static void start_dumper(void)
{
    static struct capture header = {.buffer = file_header, .capacity = sizeof file_header};
    pcap_t *pcap = pcap_open_dead_with_tstamp_precision(RECORD_LINKTYPE, RECORD_MAX_FRAME,
                                                        PCAP_TSTAMP_PRECISION_NANO);
    FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = collect});

    if (!pcap || !stream)
        err(EXIT_OWN_ERROR, NULL);
    setvbuf(stream, NULL, _IONBF, 0);
    target = &header;
    dumper = pcap_dump_fopen(pcap, stream);
    if (!dumper)
        errx(EXIT_OWN_ERROR, "%s", pcap_geterr(pcap));
    pcap_close(pcap);
}

static void encode(struct capture *capture, const uint8_t *frame, size_t length, uint64_t time)
{
    struct pcap_pkthdr header = {
        .ts = {(time_t)(time / NS_PER_S), (suseconds_t)(time % NS_PER_S)},
        .caplen = (bpf_u_int32)length,
        .len = (bpf_u_int32)length,
    };

    target = capture;
    pcap_dump((u_char *)dumper, &header, frame);
}

/* Returns how much was written; if that is not all, errno says why. */
static size_t write_at(const struct capture *capture, const uint8_t *bytes, size_t length,
                       uint64_t offset)
{
    size_t done = 0;

    while (done < length) {
        ssize_t written = capture->regular ? pwrite(capture->fd, bytes + done, length - done,
                                                    (off_t)(offset + done))
                                           : write(capture->fd, bytes + done, length - done);

        if (written > 0)
            done += (size_t)written;
        else if (written < 0 && errno == EAGAIN) /* whoever gave us the pipe made it so */
            poll(&(struct pollfd){capture->fd, POLLOUT, 0}, 1, -1);
        else if (written == 0 || errno != EINTR)
            break;
    }
    return done;
}

/* Fails with EWOULDBLOCK if another rdmadump is writing the file. A file system without locks
 * gives some other error, and is used all the same. */
static bool take_over(const struct capture *capture, const struct stat *status)
{
    if (!capture->path || !(S_ISREG(status->st_mode) || S_ISFIFO(status->st_mode)))
        return true;
    if (flock(capture->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return false;
    if (!capture->regular)
        return true;
    /* A file that was already there may be readable by others, and will now hold keys. */
    fchmod(capture->fd, 0600);
    return ftruncate(capture->fd, 0) == 0;
}

static bool start_file(struct capture *capture)
{
    struct stat status;

    capture->fd = capture->path ? open(capture->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)
                                : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (capture->fd < 0 || fstat(capture->fd, &status) != 0)
        return false;
    capture->regular = S_ISREG(status.st_mode) && !(fcntl(capture->fd, F_GETFL) & O_APPEND);
    capture->size = capture->last_offset = 0;
    capture->last = (struct tally){0};
    if (!take_over(capture, &status))
        return false;
    if (capture->regular && !capture->path)
        capture->size = (uint64_t)lseek(capture->fd, 0, SEEK_CUR);
    if (write_at(capture, file_header, FILE_HEADER, capture->size) != FILE_HEADER)
        return false;
    capture->size += FILE_HEADER;
    return true;
}

bool capture_open(struct capture *capture, char *path, const struct options *options)
{
    if (!dumper)
        start_dumper();
    *capture = (struct capture){.options = options};
    capture->path = path;
    if (!start_file(capture))
        return false;
    if (options->file_size && path && capture->regular)
        rotation_remove_earlier(path, file_header, FILE_HEADER);
    return true;
}

bool capture_is_private(const struct capture *capture)
{
    struct stat status;

    return fstat(capture->fd, &status) != 0 || !S_ISREG(status.st_mode) ||
           !(status.st_mode & (S_IRGRP | S_IROTH));
}

/* What the encoded record at `bytes` stands for. Returns its length. */
static size_t weigh(const uint8_t *bytes, struct tally *weight)
{
    struct record_header header;
    uint32_t length;

    memcpy(&length, bytes + PACKET_LENGTH_AT, sizeof length);
    memcpy(&header, bytes + PACKET_HEADER + RECORD_PDU_LENGTH, sizeof header);
    *weight = (struct tally){0};
    if (header.kind == RECORD_LOST)
        weight->lost = (uint64_t)header.result;
    else if (header.flags & RECORD_UNFINISHED)
        weight->unfinished = 1;
    else if (verb_find(VERB_OTHER, header.kind, 0)->background)
        weight->background = 1;
    else
        weight->finished = 1;
    return PACKET_HEADER + length;
}

/* Accounts for the buffer, of which `written` bytes arrived, and empties it. */
static void settle(struct capture *capture, size_t written)
{
    for (size_t offset = 0; offset < capture->buffered;) {
        struct tally weight;
        size_t length = weigh(capture->buffer + offset, &weight);

        offset += length;
        if (offset > written) {
            capture->untold += weight.finished + weight.lost;
            continue;
        }
        capture->last_offset = capture->size;
        capture->last = weight;
        capture->size += length;
        capture->total.finished += weight.finished;
        capture->total.unfinished += weight.unfinished;
        capture->total.lost += weight.lost;
        capture->total.background += weight.background;
    }
    capture->buffered = 0;
}

static void encode_untold(struct capture *capture)
{
    uint8_t frame[MAX_LOST_FRAME];
    uint64_t now = clock_ns(CLOCK_REALTIME);

    encode(capture, frame, lost_frame(frame, capture->untold, now, capture->options->host), now);
    capture->untold = 0;
}

/* On a full disk the only room for the count of what was lost is that of the last record, which
 * is no shorter. If that is itself such a count, it grows. */
static void tell_loss_in_place(struct capture *capture)
{
    if (capture->last_offset) {
        capture->size = capture->last_offset;
        capture->last_offset = 0;
        capture->untold += capture->last.finished + capture->last.lost;
        capture->total.background -= capture->last.background;
        capture->total.finished -= capture->last.finished;
        capture->total.unfinished -= capture->last.unfinished;
        capture->total.lost -= capture->last.lost;
    }
    encode_untold(capture);
    settle(capture, write_at(capture, capture->buffer, capture->buffered, capture->size));
    if (ftruncate(capture->fd, (off_t)capture->size) != 0 && !capture->error)
        capture->error = errno;
}

void capture_flush(struct capture *capture)
{
    size_t wanted = capture->buffered;
    size_t written = 0;

    if (!wanted)
        return;
    if (capture->fd < 0)
        capture->fd = open(capture->path, O_WRONLY | O_CLOEXEC);
    if (capture->fd >= 0 && !capture->reader_left)
        written = write_at(capture, capture->buffer, wanted, capture->size);
    if (written < wanted && !capture->error)
        capture->error = errno;
    settle(capture, written);
    if (written == wanted)
        return;
    if (capture->regular && capture->fd >= 0)
        tell_loss_in_place(capture);
    else if (!capture->regular)
        capture->reader_left = true;
}

void capture_rest(struct capture *capture)
{
    capture_flush(capture);
    if (capture->regular && capture->fd >= 0) {
        close(capture->fd);
        capture->fd = -1;
    }
    free(capture->buffer);
    capture->buffer = NULL;
    capture->capacity = 0;
}

/* If there can be no new file, the old one takes its name back and goes on growing. */
static void rotate(struct capture *capture)
{
    unsigned keep = capture->options->file_count;
    unsigned number = capture->rotations + 1;
    char *full = rotation_path(capture->path, number);

    capture_flush(capture);
    struct capture next = *capture;
    if (rename(capture->path, full) != 0 && errno != ENOENT) {
        capture->error = capture->error ? capture->error : errno;
    } else if (start_file(&next)) {
        close(capture->fd);
        *capture = next;
        capture->rotations = number;
        if (keep && number >= keep) {
            char *oldest = rotation_path(capture->path, number - keep + 1);

            unlink(oldest);
            free(oldest);
        }
    } else {
        capture->error = capture->error ? capture->error : errno;
        close(next.fd);
        rename(full, capture->path);
    }
    free(full);
}

static void make_room(struct capture *capture, size_t length)
{
    uint64_t limit = capture->options->file_size;
    uint64_t size = capture->size + capture->buffered;

    if (limit && size > FILE_HEADER && size + PACKET_HEADER + length > limit)
        rotate(capture);
    else if (capture->buffered >= FLUSH_AT)
        capture_flush(capture);
}

void capture_add_lost(struct capture *capture, uint64_t count)
{
    make_room(capture, MAX_LOST_FRAME);
    capture->untold += count;
    encode_untold(capture);
}

void capture_copy_lost(struct capture *capture, const struct call *lost, uint64_t time)
{
    struct span name = call_section(lost, RECORD_HOST, 0);
    uint8_t frame[MAX_LOST_FRAME];
    char host[HOST_SIZE];

    snprintf(host, sizeof host, "%.*s", (int)name.length, name.length ? (char *)name.bytes : "");
    capture_add(capture, frame, lost_frame(frame, (uint64_t)lost->header->result, time, host),
                time);
}

void capture_add(struct capture *capture, const uint8_t *frame, size_t length, uint64_t time)
{
    if (capture->untold)
        capture_add_lost(capture, 0);
    make_room(capture, length);
    encode(capture, frame, length, time);
}
