/* Records of a host's state: the entry point.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "host.h"

void host_register(void)
{
}
