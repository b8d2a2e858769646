/* Connections: the entry point.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "connections.h"

void connections_register(void)
{
}
