/* How rdmadump and the program that reads the host's state talk.
 *
 * The reader is a process of its own because it loads the adapters' providers and asks their
 * firmware: if those crash or hang, the recording goes on. It writes records to its standard
 * output, each without RECORD_HOST, and a bare header of kind 0 when its first reading is complete.
 * Then it writes port events until its standard input ends, and a last reading.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_READER_PROTOCOL_H
#define RDMADUMP_READER_PROTOCOL_H

#include <stdlib.h>

#define READER_PROGRAM "rdmadump-host"

/* Its one argument. */
#define READ_AROUND_COMMAND "command"
#define READ_AROUND_ATTACHED "attached" /* the first reading has the live QPs too */
#define READ_SNAPSHOT "snapshot"        /* one reading, with the live QPs */
/* It writes no records, and makes the calls that show each adapter's capabilities. */
#define ASK_CAPABILITIES "capabilities"

/* As libibverbs has it. */
static inline const char *sysfs_root(void)
{
    const char *root = getenv("SYSFS_PATH");

    return root ? root : "/sys";
}

#endif
