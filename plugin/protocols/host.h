/* Records of a host's state: the entry point.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_HOST_H
#define RDMASHARK_HOST_H

void host_register(void);

#endif
