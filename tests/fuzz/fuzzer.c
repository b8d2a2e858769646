/* A libFuzzer target that treats its input as a whole capture: a first pass that builds the state,
 * a second with a tree and columns, then every report. FUZZ_PROTOCOL picks the way in.
 *
 * The input is a byte of options, then frames: a 16-bit little-endian length, a byte that says how
 * much the capture cut off, a byte of time since the last frame, and the data.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "base/compat.h"

#include <epan/column-info.h>
#include <epan/column.h>
#include <epan/epan_dissect.h>
#include <epan/prefs.h>
#include <epan/stat_tap_ui.h>
#include <epan/tap.h>
#include <wiretap/wtap.h>
#include <wsutil/filesystem.h>
#include <wsutil/privileges.h>
#include <wsutil/wslog.h>

#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <string.h>

#include "abi/record.h"
#include "file_scope.h"

#define FRAME_HEADER_LENGTH 4
#define MAX_FRAMES 512
/* Wireshark's own dissectors keep their state for a whole session. */
#define RUNS_PER_SESSION 20000
#define OPTION_TREE_IN_FIRST_PASS 1

typedef struct {
    wtap_rec record;
    frame_data data;
    uint8_t *bytes;
} frame;

void plugin_register(void);
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

static column_info columns;
static frame frames[MAX_FRAMES];
static unsigned frame_count;

static bool is_protocol(const char *name)
{
    return strcmp(FUZZ_PROTOCOL, name) == 0;
}

static void start_reports(void)
{
    static const char *const fabric[] = {"ibmad,links",
                                         "ibmad,nodes",
                                         "ibmad,health",
                                         "ibmad,srt",
                                         "ibmad,json",
                                         "ibmad,dot",
                                         "ibmad,json,ibmad.attr_id != 0x11",
                                         NULL};
    static const char *const verbs[] = {"uverbs,devices",
                                        "uverbs,calls",
                                        "uverbs,errors",
                                        "uverbs,objects",
                                        "uverbs,json",
                                        "uverbs,json,uverbs.errno != 0",
                                        NULL};

    for (const char *const *name = is_protocol("uverbs") ? verbs : fabric; *name; name++) {
        if (!process_stat_cmd_arg(*name))
            g_error("no report %s", *name);
    }
    start_requested_stats();
}

/* What Wireshark does with the payload of an InfiniBand frame is not under test. */
static void disable_other_protocols(void)
{
    static const char *const kept[] = {"frame", "exported_pdu", "infiniband", "data",
                                       "ibmad", "umad",         "uverbs",     NULL};
    void *cookie;

    for (int id = proto_get_first_protocol(&cookie); id != -1;
         id = proto_get_next_protocol(&cookie)) {
        if (!proto_is_pino(find_protocol_by_id(id)) && proto_can_toggle_protocol(id) &&
            !g_strv_contains(kept, proto_get_protocol_filter_name(id)))
            proto_set_decoding(id, false);
    }
}

int LLVMFuzzerInitialize(int *argc _U_, char ***argv)
{
    g_setenv("XDG_CONFIG_HOME", "/nonexistent", true);
    g_setenv("WIRESHARK_DEBUG_WMEM_OVERRIDE", "simple", true);
    g_setenv("WIRESHARK_ABORT_ON_DISSECTOR_BUG", "1", true);
    g_setenv("WIRESHARK_ABORT_ON_TOO_MANY_ITEMS", "1", true);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);

    ws_log_init("fuzzer", NULL);
    init_process_policies();
    g_free(configuration_init((*argv)[0], NULL));
    wtap_init(false);
    plugin_register();
    if (!epan_init(NULL, NULL, false) || !freopen("/dev/null", "w", stdout))
        abort();
    build_column_format_array(&columns, epan_load_settings()->num_cols, true);
    disable_other_protocols();
    start_reports();
    return 0;
}

/* Each frame has its own allocation, so that ASan sees a read past its end. */
static void add_frame(const uint8_t *bytes, unsigned length, unsigned cut_off, nstime_t time)
{
    const char *tags = is_protocol("umad") ? RECORD_PDU_UMAD : RECORD_PDU_UVERBS;
    unsigned prefix = is_protocol("mad") ? 0 : RECORD_PDU_LENGTH;
    frame *added = &frames[frame_count++];
    wtap_packet_header *header = &added->record.rec_header.packet_header;

    added->bytes = g_malloc(MAX(prefix + length, 1));
    memcpy(added->bytes, tags, prefix);
    memcpy(added->bytes + prefix, bytes, length);

    added->record =
        (wtap_rec){.rec_type = REC_TYPE_PACKET, .presence_flags = WTAP_HAS_TS, .ts = time};
    header->caplen = prefix + length;
    header->len = header->caplen + cut_off;
    header->pkt_encap = prefix ? WTAP_ENCAP_WIRESHARK_UPPER_PDU : WTAP_ENCAP_INFINIBAND;
    frame_data_init(&added->data, frame_count, &added->record, 0, 0);
}

static void split_frames(const uint8_t *input, size_t size)
{
    nstime_t time = {0};

    for (frame_count = 0; size >= FRAME_HEADER_LENGTH && frame_count < MAX_FRAMES;) {
        size_t length = MIN((size_t)(input[0] | input[1] << 8), size - FRAME_HEADER_LENGTH);
        nstime_t step = {input[3] >> 4, (input[3] & 0xf) * 1000000};

        nstime_add(&time, &step);
        add_frame(input + FRAME_HEADER_LENGTH, length, input[2], time);
        input += FRAME_HEADER_LENGTH + length;
        size -= FRAME_HEADER_LENGTH + length;
    }
}

static const nstime_t *frame_time(struct packet_provider_data *provider _U_, uint32_t number)
{
    return number >= 1 && number <= frame_count ? &frames[number - 1].data.abs_ts : NULL;
}

static void run_pass(epan_t *session, bool with_tree)
{
    epan_dissect_t *dissection = epan_dissect_new(session, with_tree, with_tree);

    reset_tap_listeners();
    for (frame *current = frames; current < frames + frame_count; current++) {
        const wtap_packet_header *header = &current->record.rec_header.packet_header;
        tvbuff_t *tvb = tvb_new_real_data(current->bytes, header->caplen, (int)header->len);

        if (with_tree) {
            epan_dissect_run_with_taps(dissection, WTAP_FILE_TYPE_SUBTYPE_UNKNOWN, &current->record,
                                       tvb, &current->data, &columns);
        } else {
            epan_dissect_run(dissection, WTAP_FILE_TYPE_SUBTYPE_UNKNOWN, &current->record, tvb,
                             &current->data, NULL);
        }
        epan_dissect_reset(dissection);
    }
    epan_dissect_free(dissection);
    if (with_tree)
        draw_tap_listeners(true);
}

static epan_t *current_session(void)
{
    static const struct packet_provider_funcs provider = {.get_frame_ts = frame_time};
    static epan_t *session;
    static unsigned runs;

    if (runs++ % RUNS_PER_SESSION == 0) {
        __lsan_disable(); /* none of our code runs here, and some of Wireshark's leaks */
        if (session)
            epan_free(session);
        session = epan_new(NULL, &provider);
        __lsan_enable();
    }
    return session;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    epan_t *session = current_session();

    if (size == 0)
        return 0;
    split_frames(input + 1, size - 1);

    file_scope_open();
    run_pass(session, input[0] & OPTION_TREE_IN_FIRST_PASS);
    run_pass(session, true);
    reset_tap_listeners();
    file_scope_close();

    for (unsigned i = 0; i < frame_count; i++) {
        frame_data_destroy(&frames[i].data);
        g_free(frames[i].bytes);
    }
    return 0;
}
