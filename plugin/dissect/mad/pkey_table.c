/* One block of a port's P_Key table.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

#include <stdio.h>

static void describe_pkey(char *text, size_t size, uint64_t value)
{
    if (value & PKEY_PARTITION)
        snprintf(text, size, "%s member", value & PKEY_FULL_MEMBER ? "full" : "limited");
}

const field_row pkey_table_rows[] = {
    {0, 16, "P_Key", "p_key", AS_HEX, .describe = describe_pkey, .count = PKEYS_IN_BLOCK,
     KEEP(pkey_values, keys)},
    END_OF_ROWS,
};

layout pkey_table_layout = {"ibmad.pkeytable", .rows = pkey_table_rows};
