/* Every difference between the Wireshark versions that we support. Include it before any other
 * Wireshark header, and write the rest of the plugin as for the newest version.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_COMPAT_H
#define RDMASHARK_COMPAT_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define WIRESHARK_AT_LEAST(major, minor)                                                           \
    (WIRESHARK_VERSION_MAJOR * 100 + WIRESHARK_VERSION_MINOR >= (major)*100 + (minor))

/* Older headers declare what a plugin needs only when told that plugins exist. */
#if !WIRESHARK_AT_LEAST(4, 0)
#define HAVE_PLUGINS 1
#endif

#include <epan/packet.h>
#include <epan/strutil.h>
#include <epan/tfs.h>
#include <epan/to_str.h>
#include <epan/unit_strings.h>
#include <wsutil/str_util.h>

#if !WIRESHARK_AT_LEAST(3, 4)
#error "rdmashark needs Wireshark 3.4 or later"
#endif

/* Times are kept in nanoseconds. */
#define SECONDS(count) ((int64_t)(count)*1000000000)

/* -1, 0 or 1, for a sort's comparison. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The initial value of every hf_, ett_ and proto_ index. */
#if WIRESHARK_AT_LEAST(4, 4)
#define UNREGISTERED 0
#else
#define UNREGISTERED (-1)
#endif

/* The result type of epan's yes-or-no callbacks. */
#if WIRESHARK_AT_LEAST(4, 4)
typedef bool epan_bool;
#else
typedef gboolean epan_bool;
#endif

/* That of wmem's, which changed a release earlier. */
#if WIRESHARK_AT_LEAST(4, 2)
typedef bool wmem_bool;
#else
typedef gboolean wmem_bool;
#endif

#if !WIRESHARK_AT_LEAST(4, 4)
#define tvb_get_uint8 tvb_get_guint8
#define tvb_get_uint16 tvb_get_guint16
#define tvb_get_uint32 tvb_get_guint32
#define tvb_get_uint64 tvb_get_guint64
#endif

#if !WIRESHARK_AT_LEAST(3, 6)
#undef tvb_ip_to_str
#undef tvb_ip6_to_str
#define tvb_ip_to_str(scope, tvb, offset) tvb_address_to_str(scope, tvb, AT_IPv4, offset)
#define tvb_ip6_to_str(scope, tvb, offset) tvb_address_to_str(scope, tvb, AT_IPv6, offset)
#endif

/* The last parameters of a tap's callback: from 4.0 on it also gets flags, which we ignore. */
#if WIRESHARK_AT_LEAST(4, 0)
#define TAPPED(data) const void *data, tap_flags_t flags _U_
#else
#define TAPPED(data) const void *data
#define REGISTER_PACKET_STAT_GROUP_UNSORTED REGISTER_STAT_GROUP_UNSORTED
#endif

#if !WIRESHARK_AT_LEAST(4, 6)
#define val_to_str(scope, value, strings, format) val_to_str_wmem(scope, value, strings, format)
#endif

/* A boolean field whose bit may be above the 32nd. */
static inline void add_boolean64(proto_tree *tree, int *hf, tvbuff_t *tvb, int offset, int length,
                                 uint64_t value)
{
#if WIRESHARK_AT_LEAST(4, 4)
    proto_tree_add_boolean(tree, *hf, tvb, offset, length, value);
#else
    int *const list[] = {hf, NULL};
    proto_tree_add_bitmask_list_value(tree, tvb, (unsigned)offset, MIN(length, 8), list, value);
#endif
}

/* From 4.2 on, a conversation filter's callbacks also take data, which we have no use for. */
#if WIRESHARK_AT_LEAST(4, 2)
#define CONVERSATION_FILTER_PARAMETERS packet_info *pinfo, void *user_data _U_
#define CONVERSATION_FILTER_ARGUMENTS(pinfo) pinfo, NULL
#define add_conversation_filter(...) register_conversation_filter(__VA_ARGS__, NULL)
#else
#define CONVERSATION_FILTER_PARAMETERS packet_info *pinfo
#define CONVERSATION_FILTER_ARGUMENTS(pinfo) pinfo
#define add_conversation_filter register_conversation_filter
#endif

/* A -z option's callback reports failure from 4.6 on; before that it must exit. */
#if WIRESHARK_AT_LEAST(4, 6)
typedef bool stat_init_result;
#define STAT_INIT_RETURN(ok) return (ok)
#else
typedef void stat_init_result;
#define STAT_INIT_RETURN(ok) ((ok) ? (void)0 : exit(EXIT_FAILURE))
#endif

#if GLIB_CHECK_VERSION(2, 82, 0)
#define stable_sort g_sort_array
#else
#define stable_sort(array, count, ...) g_qsort_with_data(array, (int)(count), __VA_ARGS__)
#endif

#if __has_include(<wsutil/plugins.h>)
#include <wsutil/plugins.h>
#endif
#ifdef WS_PLUGIN_DESC_DISSECTOR
#define PLUGIN_DESCRIBE_AS_DISSECTOR                                                               \
    WS_DLL_PUBLIC_DEF uint32_t plugin_describe(void);                                              \
    uint32_t plugin_describe(void)                                                                 \
    {                                                                                              \
        return WS_PLUGIN_DESC_DISSECTOR;                                                           \
    }
#else
#define PLUGIN_DESCRIBE_AS_DISSECTOR
#endif

#endif
