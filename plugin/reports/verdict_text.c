/* The verdict as text, for a terminal.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "verdict_report.h"

#include "base/text.h"

#define LINE_WIDTH 100
#define MAX_PLACES 4
#define MAX_FRAMES 3
/* So that one common kind does not push the rest off the screen. The JSON has them all. */
#define MAX_OF_ONE_KIND 10

typedef struct {
    const shown_verdict *shown;
    FILE *out;
    bool colour;
} printer;

/* "a, b and c" */
static const char *list_text(wmem_allocator_t *scope, wmem_array_t *words)
{
    wmem_strbuf_t *text = wmem_strbuf_new(scope, "");
    unsigned count = wmem_array_get_count(words);

    for (unsigned i = 0; i < count; i++) {
        if (i > 0)
            wmem_strbuf_append(text, i + 1 < count ? ", " : " and ");
        wmem_strbuf_append(text, *(const char **)wmem_array_index(words, i));
    }
    return wmem_strbuf_get_str(text);
}

static void add_word(wmem_array_t *words, const char *word)
{
    wmem_array_append(words, (const void *)&word, 1);
}

static const char *tally_text(const shown_verdict *shown)
{
    wmem_array_t *words = wmem_array_new(shown->scope, sizeof(const char *));
    unsigned counts[SEVERITY_ERROR + 1] = {0};

    for (unsigned i = 0; i < shown->finding_count; i++)
        counts[shown->findings[i]->severity]++;
    for (finding_severity severity = SEVERITY_ERROR; severity > SEVERITY_NONE; severity--) {
        if (counts[severity])
            add_word(words, wmem_strdup_printf(shown->scope, "%u %s%s", counts[severity],
                                               severity_name(severity),
                                               plurality(counts[severity], "", "s")));
    }
    return shown->finding_count ? list_text(shown->scope, words) : "no findings";
}

static const char *status_word(finding_severity status)
{
    return status == SEVERITY_ERROR ? "ERROR" : status == SEVERITY_WARNING ? "WARNING" : "OK";
}

/* The headline without its status. */
static const char *summary_text(const shown_verdict *shown)
{
    const char *extent = list_text(shown->scope, shown->whole->extent);

    return wmem_strdup_printf(shown->scope, "%s%s%s.", tally_text(shown), extent[0] ? " in " : "",
                              extent);
}

const char *verdict_headline(const shown_verdict *shown)
{
    if (!shown->has_rdma)
        return "No verdict: the capture holds no RDMA.";
    return wmem_strdup_printf(shown->scope, "%s: %s", status_word(shown->status),
                              summary_text(shown));
}

static const char *place_at(wmem_allocator_t *scope, const finding *found, unsigned index)
{
    unsigned count = wmem_array_get_count(found->places);

    if (index == MAX_PLACES && count > MAX_PLACES + 1)
        return wmem_strdup_printf(scope, "and %u more", count - MAX_PLACES);
    if (index >= count || index > MAX_PLACES)
        return NULL;
    return finding_place_text(scope, wmem_array_index(found->places, index));
}

/* Prints `lead` and the text, breaking lines between words and indenting them as far as `lead`. */
static void print_wrapped(const printer *to, const char *lead, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int indent = (int)strlen(lead);
    long column = indent;

    fputs(lead, to->out);
    for (char **word = words; *word; word++) {
        long width = g_utf8_strlen(*word, -1);

        if (word > words && column + 1 + width > LINE_WIDTH) {
            fprintf(to->out, "\n%*s", indent, "");
            column = indent;
        } else if (word > words) {
            fputc(' ', to->out);
            column++;
        }
        fputs(*word, to->out);
        column += width;
    }
    fputc('\n', to->out);
}

static void print_severity(const printer *to, finding_severity severity, const char *word)
{
    static const char *const colours[] = {[SEVERITY_NONE] = "1;32",
                                          [SEVERITY_NOTE] = "1;36",
                                          [SEVERITY_WARNING] = "1;33",
                                          [SEVERITY_ERROR] = "1;31"};

    if (to->colour)
        fprintf(to->out, "\033[%sm%s\033[0m", colours[severity], word);
    else
        fputs(word, to->out);
}

/* "frame 212 (also 7, 9 and 40 more), 2026-12-25 16:00:00 UTC" */
static void print_evidence(const printer *to, const finding *found)
{
    wmem_allocator_t *scope = to->shown->scope;
    const uint32_t *frames = wmem_array_get_raw(found->frames);
    unsigned count = wmem_array_get_count(found->frames);
    wmem_array_t *others = wmem_array_new(scope, sizeof(const char *));
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(
        frame_log_time(file_analysis.frames, found->frame) / SECONDS(1));

    if (!found->frame)
        return;
    for (unsigned i = 0; i < count && wmem_array_get_count(others) < MAX_FRAMES; i++) {
        if (frames[i] != found->frame)
            add_word(others, wmem_strdup_printf(scope, "%u", frames[i]));
    }
    if (count > MAX_FRAMES + 1)
        add_word(others, wmem_strdup_printf(scope, "%u more", count - MAX_FRAMES - 1));

    g_autofree char *when = g_date_time_format(time, "%F %T %Z");
    fprintf(to->out, ", frame %u", found->frame);
    if (wmem_array_get_count(others))
        fprintf(to->out, " (also %s)", list_text(scope, others));
    fprintf(to->out, ", %s", when);
}

static void print_finding(const printer *to, const finding *found)
{
    const char *place;

    fputc('\n', to->out);
    print_severity(to, found->severity, severity_name(found->severity));
    fprintf(to->out, ": %s", finding_kinds[found->kind].name);
    if (found->count > 1)
        fprintf(to->out, ", %" PRIu64 " times", found->count);
    print_evidence(to, found);
    fputc('\n', to->out);
    for (unsigned i = 0; (place = place_at(to->shown->scope, found, i)); i++)
        fprintf(to->out, "  %s\n", place);
    print_wrapped(to, "  ", found->text);
}

/* Prints the findings from `first` that have its kind and severity, and returns the next. */
static unsigned print_kind(const printer *to, unsigned first)
{
    const finding *const *findings = to->shown->findings;
    const finding *leader = findings[first];
    g_autoptr(GHashTable) advised = g_hash_table_new(g_str_hash, g_str_equal);
    unsigned end = first;

    while (end < to->shown->finding_count && findings[end]->kind == leader->kind &&
           findings[end]->severity == leader->severity)
        end++;

    unsigned printed_end = MIN(end, first + MAX_OF_ONE_KIND);
    for (unsigned i = first; i < printed_end; i++) {
        const char *advice = findings[i]->advice;

        print_finding(to, findings[i]);
        if (advice && g_hash_table_add(advised, (void *)advice))
            print_wrapped(to, "  -> ", advice);
    }
    if (end > printed_end)
        fprintf(to->out, "\n... and %u more of kind %s. The JSON lists them all.\n",
                end - printed_end, finding_kinds[leader->kind].name);
    return end;
}

static bool is_unjudged(const verdict *whole, finding_topic topic)
{
    return !whole->topics[topic].judged && whole->topics[topic].how;
}

/* Topics that one command would judge share a line. */
static void print_unjudged(const printer *to)
{
    wmem_allocator_t *scope = to->shown->scope;
    const verdict *whole = to->shown->whole;
    bool printed[TOPIC_COUNT] = {0};

    for (finding_topic first = 0; first < TOPIC_COUNT; first++) {
        const topic_coverage *coverage = &whole->topics[first];
        wmem_array_t *names = wmem_array_new(scope, sizeof(const char *));

        if (printed[first] || !is_unjudged(whole, first))
            continue;
        for (finding_topic topic = first; topic < TOPIC_COUNT; topic++) {
            if (is_unjudged(whole, topic) && g_str_equal(whole->topics[topic].how, coverage->how) &&
                g_strcmp0(whole->topics[topic].why, coverage->why) == 0) {
                add_word(names, finding_topics[topic].name);
                printed[topic] = true;
            }
        }
        print_wrapped(to, "Not judged: ",
                      wmem_strdup_printf(scope, "%s. %s%sRun: %s", list_text(scope, names),
                                         coverage->why ? coverage->why : "",
                                         coverage->why ? " " : "", coverage->how));
    }
}

static void print_coverage(const printer *to)
{
    const shown_verdict *shown = to->shown;
    const verdict_caveat *caveats = wmem_array_get_raw(shown->whole->caveats);
    wmem_array_t *judged = wmem_array_new(shown->scope, sizeof(const char *));

    fputc('\n', to->out);
    if (shown->ignored)
        fprintf(to->out, "Ignored: %s.\n",
                text_count(shown->scope, shown->ignored, "finding", "findings"));
    if (shown->filtered_out)
        fprintf(to->out, "Left out by the filter: %s.\n",
                text_count(shown->scope, shown->filtered_out, "finding", "findings"));
    for (finding_topic topic = TOPIC_CAPTURE + 1; topic < TOPIC_COUNT; topic++) {
        if (shown->whole->topics[topic].judged)
            add_word(judged, finding_topics[topic].name);
    }
    fprintf(to->out, "Judged: %s.\n",
            wmem_array_get_count(judged) ? list_text(shown->scope, judged) : "nothing");
    for (unsigned i = 0; i < wmem_array_get_count(shown->whole->caveats); i++)
        print_wrapped(to, "  But: ", caveats[i].text);
    print_unjudged(to);
}

void verdict_print_text(const shown_verdict *shown, FILE *out, bool colour)
{
    printer to = {shown, out, colour};

    if (!shown->has_rdma) {
        fprintf(out, "%s\n", verdict_headline(shown));
        return;
    }
    print_severity(&to, shown->status, status_word(shown->status));
    fprintf(out, ": %s\n", summary_text(shown));
    for (unsigned i = 0; i < shown->finding_count;)
        i = print_kind(&to, i);
    print_coverage(&to);
}
