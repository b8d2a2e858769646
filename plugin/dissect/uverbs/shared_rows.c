/* Lists of names that more than one verb family uses.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "shared_rows.h"

const value_string port_spaces[] = {
    {0x2, "IPOIB"}, {0x106, "TCP"}, {0x111, "UDP"}, {0x13f, "IB"}, {0, NULL},
};

const field_flag odp_flags[] = {
    {0, "SEND", "send"},
    {1, "RECV", "recv"},
    {2, "WRITE", "write"},
    {3, "READ", "read"},
    {4, "ATOMIC", "atomic"},
    {5, "SRQ_RECV", "srq_recv"},
    {6, "FLUSH", "flush"},
    {7, "ATOMIC_WRITE", "atomic_write"},
    {0},
};

/* A "supported_qpts" mask has a bit for each QP type. */
const field_flag qp_type_flags[] = {
    {2, "RC", "rc"},
    {3, "UC", "uc"},
    {4, "UD", "ud"},
    {8, "RAW_PACKET", "raw_packet"},
    {9, "XRC_INI", "xrc_ini"},
    {10, "XRC_TGT", "xrc_tgt"},
    {0},
};

/* mlx4 and mlx5 number these alike. */
const field_flag rx_hash_fields[] = {
    {0, "SRC_IPV4", "src_ipv4"},
    {1, "DST_IPV4", "dst_ipv4"},
    {2, "SRC_IPV6", "src_ipv6"},
    {3, "DST_IPV6", "dst_ipv6"},
    {4, "SRC_PORT_TCP", "src_port_tcp"},
    {5, "DST_PORT_TCP", "dst_port_tcp"},
    {6, "SRC_PORT_UDP", "src_port_udp"},
    {7, "DST_PORT_UDP", "dst_port_udp"},
    {8, "IPSEC_SPI", "ipsec_spi"},
    {31, "INNER", "inner"},
    {0},
};

const field_flag rx_hash_functions[] = {
    {0, "TOEPLITZ", "toeplitz"},
    {0},
};

const field_row rss_cap_rows[] = {
    {AT(0, 8), RX_HASH_FIELDS},
    {AT(8, 1), RX_HASH_FUNCTION},
    END_OF_ROWS,
};

const field_row tso_cap_rows[] = {
    {AT(0, 4), "Max size", "max_tso", AS_DEC},
    {AT(4, 4), SUPPORTED_QPTS},
    END_OF_ROWS,
};

const field_row packet_pacing_rows[] = {
    {AT(0, 4), "Min rate (kb/s)", "qp_rate_limit_min", AS_DEC},
    {AT(4, 4), "Max rate (kb/s)", "qp_rate_limit_max", AS_DEC},
    {AT(8, 4), SUPPORTED_QPTS},
    END_OF_ROWS,
};
