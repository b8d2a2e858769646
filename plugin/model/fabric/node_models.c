/* The names of devices. NodeInfo's DeviceID is the PCI device ID, as listed in pci.ids.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "node_models.h"

/* NodeInfo's VendorID is an IEEE OUI. */
#define VENDOR_MELLANOX 0x0002c9

static const value_string mellanox_devices[] = {
    {0x1003, "ConnectX-3"},
    {0x1007, "ConnectX-3 Pro"},
    {0x1011, "Connect-IB"},
    {0x1013, "ConnectX-4"},
    {0x1017, "ConnectX-5"},
    {0x1019, "ConnectX-5 Ex"},
    {0x101b, "ConnectX-6"},
    {0x1021, "ConnectX-7"},
    {0x1023, "ConnectX-8"},
    {0x634a, "ConnectX"},
    {0x6732, "ConnectX"},
    {0x673c, "ConnectX"},
    {0xa2d6, "BlueField-2"},
    {0xa2dc, "BlueField-3"},
    {0xcf08, "Switch-IB2"},
    {0xd2f0, "Quantum"},
    {0xd2f2, "Quantum-2"},
    {0xd2f4, "Quantum-3"},
    {0, NULL},
};

const char *node_model(wmem_allocator_t *scope, const fabric_node *node)
{
    const char *name = try_val_to_str(node->device_id, mellanox_devices);

    if (!node->device_id)
        return NULL;
    if (name && node->vendor_id == VENDOR_MELLANOX)
        return name;
    return wmem_strdup_printf(scope, "0x%06x:0x%04x", node->vendor_id, node->device_id);
}
