/* The cabling that the user intends: ibnetdiscover's topology file, or a table from a spreadsheet.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CABLING_FILE_H
#define RDMASHARK_CABLING_FILE_H

#include "cabling.h"

/* One end of a cable, as the file has it. */
typedef struct {
    const char *node;        /* a name or a GUID */
    const char *description; /* a topology file's, or NULL */
    unsigned port;
    uint8_t type; /* NODE_UNKNOWN in a table */
} listed_end;

typedef struct {
    listed_end ends[2];
    unsigned line;
} listed_cable;

typedef struct cabling_file {
    const char *path;
    wmem_array_t *cables;     /* of listed_cable */
    wmem_array_t *complaints; /* of cabling_complaint */
} cabling_file;

/* NULL for the path "". A file that cannot be read has no cables, and a complaint. */
const cabling_file *cabling_file_load(wmem_allocator_t *scope, const char *path);

void cabling_complain(wmem_array_t *complaints, wmem_allocator_t *scope, unsigned line,
                      const char *format, ...) G_GNUC_PRINTF(4, 5);

#endif
