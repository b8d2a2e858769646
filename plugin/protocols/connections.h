/* Connections: the entry point.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CONNECTIONS_H
#define RDMASHARK_CONNECTIONS_H

void connections_register(void);

#endif
