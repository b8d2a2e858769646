/* Lists of names that more than one verb family uses.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "shared_rows.h"

const value_string mtus[] = {
    {1, "256"}, {2, "512"}, {3, "1024"}, {4, "2048"}, {5, "4096"}, {0, NULL},
};

const value_string port_spaces[] = {
    {0x2, "IPOIB"}, {0x106, "TCP"}, {0x111, "UDP"}, {0x13f, "IB"}, {0, NULL},
};

const value_string qp_states[] = {
    {0, "RESET"}, {1, "INIT"}, {2, "RTR"}, {3, "RTS"},
    {4, "SQD"},   {5, "SQE"},  {6, "ERR"}, {0, NULL},
};

const value_string qp_types[] = {
    {2, "RC"},      {3, "UC"},       {4, "UD"},       {8, "RAW_PACKET"},
    {9, "XRC_INI"}, {10, "XRC_TGT"}, {255, "DRIVER"}, {0, NULL},
};

const value_string static_rates[] = {
    {0, "The port's rate"}, {2, "2.5 Gb/s"},  {3, "10 Gb/s"},   {4, "30 Gb/s"},    {5, "5 Gb/s"},
    {6, "20 Gb/s"},         {7, "40 Gb/s"},   {8, "60 Gb/s"},   {9, "80 Gb/s"},    {10, "120 Gb/s"},
    {11, "14 Gb/s"},        {12, "56 Gb/s"},  {13, "112 Gb/s"}, {14, "168 Gb/s"},  {15, "25 Gb/s"},
    {16, "100 Gb/s"},       {17, "200 Gb/s"}, {18, "300 Gb/s"}, {19, "28 Gb/s"},   {20, "50 Gb/s"},
    {21, "400 Gb/s"},       {22, "600 Gb/s"}, {23, "800 Gb/s"}, {24, "1200 Gb/s"}, {0, NULL},
};

const field_flag access_flags[] = {
    {0, "LOCAL_WRITE", "local_write"},
    {1, "REMOTE_WRITE", "remote_write"},
    {2, "REMOTE_READ", "remote_read"},
    {3, "REMOTE_ATOMIC", "remote_atomic"},
    {4, "MW_BIND", "mw_bind"},
    {5, "ZERO_BASED", "zero_based"},
    {6, "ON_DEMAND", "on_demand"},
    {7, "HUGETLB", "hugetlb"},
    {8, "FLUSH_GLOBAL", "flush_global"},
    {9, "FLUSH_PERSISTENT", "flush_persistent"},
    {20, "RELAXED_ORDERING", "relaxed_ordering"},
    {0},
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
