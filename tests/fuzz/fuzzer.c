/* A libFuzzer target that treats its input as a whole capture, with its name map and cabling file.
 *
 * By itself it feeds the models and checks: one pass with no tree, then every check and one
 * report. With FUZZ_TREES it also does what the GUI does, which is far slower: a second pass with a
 * tree and columns, and filters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "base/compat.h"
#include "checks/verdict.h"

#include <epan/column-info.h>
#include <epan/column.h>
#include <epan/epan_dissect.h>
#include <epan/prefs.h>
#include <epan/tap.h>
#include <wiretap/wtap.h>
#include <wsutil/filesystem.h>
#include <wsutil/privileges.h>
#include <wsutil/report_message.h>
#include <wsutil/wslog.h>

#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "file_scope.h"
#include "input.h"
#include "listeners.h"

/* Wireshark's own dissectors keep their state for a whole session, but each new one leaks 15 MB. */
#define RUNS_PER_SESSION 250000
/* The rest of the byte of options picks the report. */
#define OPTION_TREE_IN_FIRST_PASS 0x80
#define OPTION_FILTER 0x40

typedef struct {
    wtap_rec record;
    frame_data data;
    uint8_t *bytes;
} frame;

/* A file in memory, to which a preference points while it is in use. */
typedef struct {
    const char *preference;
    int fd;
    bool in_use;
} side_file;

void plugin_register(void);

static column_info columns;
static frame frames[MAX_PIECES];
static unsigned frame_count;

static side_file name_map = {.preference = "ibmad.node_name_map"};
static side_file cabling = {.preference = "ibmad.expect"};

static void set_preference(const char *name, const char *value)
{
    g_autofree char *setting = g_strconcat(name, ":", value, NULL);
    char *error = NULL;

    if (prefs_set_pref(setting, &error) != PREFS_SET_OK)
        g_error("cannot set %s", name);
}

/* With no piece, there is no such file. */
static void set_side_file(side_file *file, const piece *part)
{
    if (part && (pwrite(file->fd, part->bytes, part->length, 0) < 0 ||
                 ftruncate(file->fd, (off_t)part->length) != 0))
        abort();
    if (file->in_use == (part != NULL))
        return;

    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file->fd);
    file->in_use = part != NULL;
    set_preference(file->preference, part ? path : "");
}

static void ignore_failure(const char *format _U_, va_list arguments _U_)
{
}

/* What Wireshark does with the payload of an InfiniBand frame is not under test. */
static void disable_other_protocols(void)
{
    static const char *const kept[] = {
        "frame",  "exported_pdu", "eth",      "ethertype",  "vlan", "macc",  "ip",
        "ipv6",   "udp",          "vxlan",    "infiniband", "data", "ibmad", "umad",
        "uverbs", "rdma",         "rdmahost", "rdmakernel", NULL};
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
    static const struct report_message_routines quiet = {.vreport_failure = ignore_failure,
                                                         .vreport_warning = ignore_failure};

    g_setenv("XDG_CONFIG_HOME", "/nonexistent", true);
    g_setenv("WIRESHARK_DEBUG_WMEM_OVERRIDE", "simple", true);
    g_setenv("WIRESHARK_ABORT_ON_DISSECTOR_BUG", "1", true);
    g_setenv("WIRESHARK_ABORT_ON_TOO_MANY_ITEMS", "1", true);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);

    ws_log_init("fuzzer", NULL);
    init_report_message("fuzzer", &quiet);
    init_process_policies();
    g_free(configuration_init((*argv)[0], NULL));
    wtap_init(false);
    plugin_register();
    if (!epan_init(NULL, NULL, false) || !freopen("/dev/null", "w", stdout))
        abort();
    build_column_format_array(&columns, epan_load_settings()->num_cols, true);
    disable_other_protocols();
    set_preference("rdma.check_icrc", "TRUE");
    name_map.fd = memfd_create("name map", 0);
    cabling.fd = memfd_create("cabling", 0);
    return 0;
}

static void add_frame(const piece *part, nstime_t time)
{
    piece_kind kind = piece_kind_of(part);
    frame *added = &frames[frame_count++];
    size_t length;

    added->bytes = piece_frame(part, &length);
    added->record = (wtap_rec){.rec_type = REC_TYPE_PACKET,
                               .presence_flags = WTAP_HAS_TS | WTAP_HAS_INTERFACE_ID,
                               .ts = time};
    added->record.rec_header.packet_header = (wtap_packet_header){
        .caplen = (uint32_t)length,
        .len = (uint32_t)length + part->header.cut_off,
        .interface_id = part->header.kind >> 7,
        .pkt_encap = kind == PIECE_INFINIBAND ? WTAP_ENCAP_INFINIBAND
                     : kind == PIECE_ETHERNET ? WTAP_ENCAP_ETHERNET
                                              : WTAP_ENCAP_WIRESHARK_UPPER_PDU};
    frame_data_init(&added->data, frame_count, &added->record, 0, 0);
}

static void take_input(const uint8_t *input, size_t size)
{
    piece pieces[MAX_PIECES];
    const piece *latest[PIECE_KINDS] = {0};
    unsigned count = input_split(input, size, pieces);
    nstime_t time = {1700000000, 0};

    frame_count = 0;
    for (const piece *part = pieces; part < pieces + count; part++) {
        nstime_t step = {part->header.delay >> 4, (part->header.delay & 0xf) * 1000000};

        nstime_add(&time, &step);
        latest[piece_kind_of(part)] = part;
        if (piece_kind_of(part) < PIECE_NAME_MAP)
            add_frame(part, time);
    }
    set_side_file(&name_map, latest[PIECE_NAME_MAP]);
    set_side_file(&cabling, latest[PIECE_CABLING]);
}

static const nstime_t *time_of_frame(struct packet_provider_data *provider _U_, uint32_t number)
{
    return number >= 1 && number <= frame_count ? &frames[number - 1].data.abs_ts : NULL;
}

static void run_pass(epan_t *session, bool with_tree)
{
    epan_dissect_t *dissection = epan_dissect_new(session, with_tree, with_tree);

    for (frame *current = frames; current < frames + frame_count; current++) {
        const wtap_packet_header *header = &current->record.rec_header.packet_header;
        tvbuff_t *tvb = tvb_new_real_data(current->bytes, header->caplen, (int)header->len);

        epan_dissect_run_with_taps(dissection, WTAP_FILE_TYPE_SUBTYPE_UNKNOWN, &current->record,
                                   tvb, &current->data, with_tree ? &columns : NULL);
        epan_dissect_reset(dissection);
    }
    epan_dissect_free(dissection);
}

static epan_t *current_session(void)
{
    static const struct packet_provider_funcs provider = {.get_frame_ts = time_of_frame};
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
    take_input(input, size);

    file_scope_open();
    if (FUZZ_TREES) {
        run_pass(session, input[0] & OPTION_TREE_IN_FIRST_PASS);
        file_scope_end_first_pass();
    }
    listeners_start(input[0] % OPTION_FILTER, FUZZ_TREES && input[0] & OPTION_FILTER);
    run_pass(session, FUZZ_TREES);
    file_verdict();
    draw_tap_listeners(true);
    listeners_stop();
    file_scope_close();

    for (unsigned i = 0; i < frame_count; i++) {
        frame_data_destroy(&frames[i].data);
        free(frames[i].bytes);
    }
    return 0;
}
