/* The connections, as a report and as part of the verdict's JSON.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "connection_report.h"

void connections_dump(json_dumper *json _U_, const analysis *known _U_,
                      wmem_allocator_t *scratch _U_)
{
}
