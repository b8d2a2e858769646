/* The rdmashark command: a front to rdmadump, mergecap and tshark. It holds no analysis.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ask_rdmadump.h"
#include "ask_tshark.h"

#include <err.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static void check_files(const request *asked)
{
    for (unsigned i = 0; i < asked->files->len; i++) {
        const char *path = asked->files->pdata[i];

        if (!g_str_equal(path, "-") && access(path, R_OK) != 0)
            err(EXIT_NO_VERDICT, "cannot read %s", path);
        if (asked->keep_as && is_same_file(path, asked->keep_as))
            errx(EXIT_NO_VERDICT, "-w would overwrite %s, which is to be judged", path);
    }
}

static const char *new_capture_path(const char *pattern)
{
    g_autoptr(GError) error = NULL;
    char *path;
    int fd = g_file_open_tmp(pattern, &path, &error);

    if (fd < 0)
        errx(EXIT_NO_VERDICT, "%s", error->message);
    close(fd);
    return path;
}

/* A job leaves a file for each rank, and mergecap opens them all at once. */
static void allow_many_files(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* Judges the request's files, which it first merges into `merge_into` if that is given. */
static int judge_files(const request *asked, const char *merge_into)
{
    unsigned count = asked->files->len;
    capture_file *inputs = g_new0(capture_file, count + 1);

    allow_many_files();
    for (unsigned i = 0; i < count; i++)
        inputs[i] = input_open(asked->files->pdata[i]);

    capture_file capture =
        count > 1 || merge_into ? inputs_merge(inputs, count, merge_into) : inputs[0];
    g_free(inputs);

    int status = tshark_print_verdict(asked, &capture);
    if (capture.converted && status != EXIT_OK && status != EXIT_NO_VERDICT && !asked->json)
        warnx("to look at these frames in Wireshark, add -w FILE");
    return status;
}

static int record_and_judge(const request *asked)
{
    bool alone = asked->files->len == 0;

    rdmadump_check(asked);
    tshark_check(asked);

    bool own_path = !alone || !asked->keep_as;
    const char *recording = own_path ? new_capture_path("rdmashark-XXXXXX.pcap") : asked->keep_as;
    int ending;

    if (!rdmadump_record(asked, recording, &ending)) {
        if (own_path)
            unlink(recording);
        return EXIT_NO_VERDICT;
    }

    const char *kept = alone            ? recording
                       : asked->keep_as ? asked->keep_as
                                        : new_capture_path("rdmashark-XXXXXX.pcapng");
    g_ptr_array_add(asked->files, (void *)recording);
    int status = judge_files(asked, alone ? NULL : kept);
    if (!alone)
        unlink(recording);
    describe_ending(asked, ending);
    warnx("the capture is %s", kept);
    return asked->command && ending != 0 ? MAX(status, EXIT_WARNING) : status;
}

int main(int argc, char **argv)
{
    request asked = request_parse(argc, argv);

    /* With SIGCHLD ignored, the kernel would throw away our children's statuses. */
    signal(SIGCHLD, SIG_DFL);
    check_files(&asked);
    return asked.records ? record_and_judge(&asked) : judge_files(&asked, asked.keep_as);
}
