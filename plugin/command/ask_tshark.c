/* Runs tshark's report on the capture, and reads the exit status off it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ask_tshark.h"

#include "tools.h"

#include <pcap/pcap.h>

#include <err.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    tool_result run;
    char *text; /* the report; "" when there is none */
} tshark_answer;

static bool wants_colour(const request *asked)
{
    const char *no_color = g_getenv("NO_COLOR");

    return !asked->json && isatty(STDOUT_FILENO) && !(no_color && no_color[0]) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static void add_preference(GPtrArray *command, const char *name, const char *value)
{
    g_ptr_array_add(command, g_strdup("-o"));
    g_ptr_array_add(command, g_strconcat(name, ":", value, NULL));
}

static tshark_answer run_and_read(GPtrArray *command, int input, const char *name)
{
    int output = scratch_file();
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", output);
    tshark_answer answer = {tool_run(command, input, name, output), NULL};

    if (!g_file_get_contents(path, &answer.text, NULL, NULL))
        errx(EXIT_NO_VERDICT, "cannot read what tshark printed");
    close(output);
    return answer;
}

static tshark_answer ask(const request *asked, const capture_file *capture)
{
    g_autoptr(GPtrArray) command = tool_command("tshark");

    tool_add(command, "-n", "-q", "-r", "-", "-z", asked->json ? "rdma,json" : "rdma,verdict",
             NULL);
    add_preference(command, "rdma.check_icrc", "TRUE");
    add_preference(command, "rdma.colour", wants_colour(asked) ? "TRUE" : "FALSE");
    if (capture->cut_short)
        add_preference(command, "rdma.cut_short", capture->cut_short);
    for (unsigned i = 0; i < asked->preferences->len; i++)
        tool_add(command, "-o", asked->preferences->pdata[i], NULL);
    return run_and_read(command, capture->fd, capture->name);
}

static void forget(tshark_answer *answer)
{
    g_free(answer->run.complaint);
    g_free(answer->text);
}

/* tshark's own word for a missing plugin is a list of every report that it does have. */
static _Noreturn void give_up(const tshark_answer *answer)
{
    g_autoptr(GPtrArray) command = tool_command("tshark");

    tool_add(command, "-G", "plugins", NULL);
    tshark_answer plugins = run_and_read(command, -1, "");
    if (plugins.run.succeeded && !strstr(plugins.text, "rdmashark.so"))
        errx(EXIT_NO_VERDICT,
             "%s does not load the plugin rdmashark.so; install its package, or in rdmashark's "
             "source run: ./quickstart && sudo cmake --install build",
             (char *)command->pdata[0]);
    errx(EXIT_NO_VERDICT, "%s", answer->run.complaint[0] ? answer->run.complaint : "tshark failed");
}

/* A check against part of the intended cabling must not pass for a check against all of it. */
static bool refuses_cabling(const tshark_answer *answer)
{
    return strstr(answer->run.complaint, "ibmad.expect: ") != NULL;
}

void tshark_check(const request *asked)
{
    const struct pcap_file_header no_frames = {0xa1b2c3d4, PCAP_VERSION_MAJOR, PCAP_VERSION_MINOR,
                                               .snaplen = UINT16_MAX, .linktype = DLT_EN10MB};
    capture_file empty = {scratch_file(), .name = "an empty capture"};

    if (write(empty.fd, &no_frames, sizeof no_frames) != sizeof no_frames)
        err(EXIT_NO_VERDICT, "cannot write in %s", g_get_tmp_dir());

    tshark_answer answer = ask(asked, &empty);
    if (!answer.run.succeeded || refuses_cabling(&answer))
        give_up(&answer);
    forget(&answer);
    close(empty.fd);
}

/* The status is the first word of the text, and the first value of the JSON. */
static int status_of(const char *report)
{
    static const char *const words[] = {
        [EXIT_OK] = "ok", [EXIT_WARNING] = "warning", [EXIT_ERROR] = "error"};

    for (int status = 0; status < EXIT_NO_VERDICT; status++) {
        g_autofree char *pattern =
            g_strdup_printf("^(\\e\\[[0-9;]*m|\\{\\s*\"status\": *\")?%s\\b", words[status]);

        if (g_regex_match_simple(pattern, report, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return status;
    }
    return EXIT_NO_VERDICT;
}

int tshark_print_verdict(const request *asked, const capture_file *capture)
{
    tshark_answer answer = ask(asked, capture);
    capture_file known = *capture;

    if (!answer.text[0] || answer.run.crashed || refuses_cabling(&answer))
        give_up(&answer);
    /* tshark reports on what it could read, and then fails. The plugin is not told of that, so it
     * has to hear it from us. */
    if (!answer.run.succeeded && !known.cut_short) {
        known.cut_short = (char *)known.name;
        forget(&answer);
        answer = ask(asked, &known);
    }

    int status = status_of(answer.text);
    if (status == EXIT_NO_VERDICT) {
        warnx("no verdict: there is no RDMA in %s%s", known.name,
              known.cut_short ? ", as far as it can be read" : "");
    } else {
        if (fputs(answer.text, stdout) == EOF || fflush(stdout) == EOF)
            err(EXIT_NO_VERDICT, "cannot print the verdict");
        if (answer.run.complaint[0])
            warnx("%s", answer.run.complaint);
    }
    forget(&answer);
    return status;
}
