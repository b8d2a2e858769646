/* A stand-in for the agent in an NVIDIA device, so that the real vendstat and mstflint have
 * something to talk to. Preloaded between the recorder and the simulator, it replaces the
 * simulator's refusals with answers. It proves layouts, and nothing about firmware.
 *
 * An answer is the request with a file of the working folder laid over it: general-info, or for a
 * register and its page, register-5031-03. What has no file comes back as it was sent.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define UMAD_HEADER 64
#define MAD_SIZE 256
#define VENDOR_CLASS 0x0a
#define BLOCK_SIZE 220

static uint8_t request[MAD_SIZE];
static uint8_t request_header[UMAD_HEADER];
static bool is_pending;

static unsigned be16(const uint8_t *bytes)
{
    return (unsigned)bytes[0] << 8 | bytes[1];
}

static void lay_over(uint8_t *data, size_t size, const char *name, long skip)
{
    FILE *file = fopen(name, "rb");
    uint8_t planted[MAD_SIZE];

    if (!file)
        return;

    size_t length = fseek(file, skip, SEEK_SET) ? 0 : fread(planted, 1, size, file);
    for (size_t i = 0; i < length; i++)
        data[i] |= planted[i];
    fclose(file);
}

static void read_register(unsigned id, uint8_t *data, size_t size, unsigned block)
{
    unsigned page = id == 0x5031 ? data[7] : id == 0x5008 ? data[3] & 0x3f : 0;
    char name[32];

    snprintf(name, sizeof name, "register-%04x-%02x", id, page);
    if (block)
        memset(data, 0, size);
    lay_over(data, size, name, (long)block * BLOCK_SIZE);
}

static void answer(uint8_t *mad)
{
    uint8_t *data = mad + (mad[1] == VENDOR_CLASS ? 32 : 64);
    size_t size = mad[1] == VENDOR_CLASS ? MAD_SIZE - 32 : 64;

    mad[3] = 0x81;
    switch (be16(mad + 16)) {
    case 0x17:
        lay_over(data, size, "general-info", 0);
        break;
    case 0x50:
        lay_over(data, size, "device-id", 0);
        break;
    case 0x51:
        read_register(be16(mad + 22), data + 4, BLOCK_SIZE, be16(data));
        break;
    case 0xff52:
        data[6] |= 0x80;
        read_register(be16(data + 4), data + 20, size - 20, 0);
        break;
    default:
        break;
    }
}

/* The simulator's descriptors are from 1024 up. */
ssize_t write(int fd, const void *buffer, size_t size)
{
    ssize_t (*next)(int, const void *, size_t) = dlsym(RTLD_NEXT, "write");

    if (fd >= 1024 && size >= UMAD_HEADER + MAD_SIZE) {
        memcpy(request, (const uint8_t *)buffer + UMAD_HEADER, MAD_SIZE);
        memcpy(request_header, buffer, UMAD_HEADER);
        is_pending = request[1] == VENDOR_CLASS || be16(request + 16) == 0xff52;
    }
    return next(fd, buffer, size);
}

ssize_t read(int fd, void *buffer, size_t size)
{
    ssize_t (*next)(int, void *, size_t) = dlsym(RTLD_NEXT, "read");
    ssize_t length = next(fd, buffer, size);
    uint8_t *header = buffer;

    if (fd < 1024 || !is_pending || length < UMAD_HEADER + MAD_SIZE)
        return length;
    is_pending = false;
    /* That has no error status, and the LID of the node that was asked. */
    memcpy(header, request_header, UMAD_HEADER);
    memcpy(header + UMAD_HEADER, request, MAD_SIZE);
    answer(header + UMAD_HEADER);
    return length;
}
