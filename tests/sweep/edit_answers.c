/* Preloaded between the recorder and the simulator, it edits answers on their way in, so that a
 * sweep meets what ibsim cannot play: capabilities, redirects, silence and tables that change.
 *
 * EDIT_ANSWERS holds edits of six numbers: class, attribute, the first and the last such answer to
 * edit (from 0), the offset in the MAD, and the byte to put there. The umad header is at -64.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define UMAD_HEADER 64
#define MAD_HEADER 24
#define MAX_EDITS 16

enum {
    CLASS,
    ATTRIBUTE,
    FIRST,
    LAST,
    OFFSET,
    BYTE,
    NUMBERS
};

static void edit(uint8_t *mad)
{
    static long seen[MAX_EDITS];
    char *text = getenv("EDIT_ANSWERS");

    for (int i = 0; text && *text && i < MAX_EDITS; i++) {
        long rule[NUMBERS];

        for (int n = 0; n < NUMBERS; n++)
            rule[n] = strtol(text, &text, 0);
        if (mad[1] != rule[CLASS] || (mad[16] << 8 | mad[17]) != rule[ATTRIBUTE])
            continue;
        if (seen[i] >= rule[FIRST] && seen[i] <= rule[LAST])
            mad[rule[OFFSET]] = (uint8_t)rule[BYTE];
        seen[i]++;
    }
}

ssize_t read(int fd, void *buffer, size_t size)
{
    ssize_t (*next)(int, void *, size_t) = dlsym(RTLD_NEXT, "read");
    ssize_t length = next(fd, buffer, size);

    /* The simulator's descriptors are from 1024 up. */
    if (fd >= 1024 && length >= UMAD_HEADER + MAD_HEADER)
        edit((uint8_t *)buffer + UMAD_HEADER);
    return length;
}
