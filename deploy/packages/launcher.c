/* The launcher of the packages for Linux and macOS. It carries bytes, and judges nothing.
 *
 * It gives the payload to the user's warm worker and prints the answer. In every other case it
 * becomes the Python relay, which gets all that was read so far. agentclient/worker_protocol.py
 * describes the messages, and agentclient/install/launcher.py the settings.
 */
#define _DEFAULT_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

/* CLOCK is the one behind Python's time.monotonic, since the worker and the relay read its times. */
#ifdef __APPLE__
#include <mach-o/dyld.h>
#define CLOCK CLOCK_UPTIME_RAW
#else
#include <sys/auxv.h>
#define CLOCK CLOCK_MONOTONIC
#endif

#define SETTINGS_NAME "policyhub-hook.cfg"
#define MAX_WORDS 64
#define MILLISECOND INT64_C(1000000)

typedef struct {
    const char *data;
    size_t size;
} Bytes;

static char settings_path[PATH_MAX + sizeof SETTINGS_NAME];
static struct {
    const char *build, *workers;
    int64_t silence, deadline;
    char *relay[MAX_WORDS]; /* its command line, up to the first NULL */
} settings;

static int64_t started;
static char input[512 * 1024], message[4 * sizeof input];
static size_t input_size;

/* Time and descriptors */

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK, &time);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

/* Returns whether the descriptor became ready by then. With -1 for it, this only waits. */
static bool wait_for(int descriptor, short event, int64_t until) {
    struct pollfd watched = {descriptor, event, 0};
    for (int64_t left; (left = until - now()) > 0;) {
        int ready = poll(&watched, 1, (int)((left + MILLISECOND - 1) / MILLISECOND));
        if (ready > 0 || (ready < 0 && errno != EINTR)) return ready > 0;
    }
    return false;
}

/* The time at which to stop waiting for the other side's next sign of life. */
static int64_t timeout(void) {
    int64_t silent = now() + settings.silence, deadline = started + settings.deadline;
    return silent < deadline ? silent : deadline;
}

/* Returns how many bytes it read, which is 0 at the end, and -1 on an error or a timeout. */
static ssize_t read_some(int descriptor, char *into, size_t room, int64_t until) {
    while (wait_for(descriptor, POLLIN, until)) {
        ssize_t count = read(descriptor, into, room);
        if (count >= 0 || (errno != EAGAIN && errno != EINTR)) return count;
    }
    return -1;
}

/* Returns what it could not write by then. */
static Bytes write_all(int descriptor, Bytes left, int64_t until) {
    while (left.size) {
        ssize_t count = write(descriptor, left.data, left.size);
        if (count > 0)
            left = (Bytes){left.data + count, left.size - (size_t)count};
        else if ((errno != EAGAIN && errno != EINTR) || !wait_for(descriptor, POLLOUT, until))
            break;
    }
    return left;
}

/* A closed one's number would go to the socket, and the answer would be printed to the worker. */
static void open_standard_streams(void) {
    for (int descriptor = 0; descriptor < 3; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDWR);
}

static Bytes text(const char *string) { return (Bytes){string, string ? strlen(string) : 0}; }

/* A few digits as so many milliseconds, or else -1. */
static int64_t milliseconds(Bytes digits) {
    int64_t value = 0;
    if (digits.size < 1 || digits.size > 7) return -1;
    for (size_t at = 0; at < digits.size; at++) {
        if (digits.data[at] < '0' || digits.data[at] > '9') return -1;
        value = 10 * value + (digits.data[at] - '0');
    }
    return value * MILLISECOND;
}

/* The settings */

/* They lie beside this program. Its path comes from the system, since argv[0] can be anything. */
static bool find_settings(void) {
#ifdef __APPLE__
    char own[PATH_MAX];
    uint32_t room = sizeof own;
    if (_NSGetExecutablePath(own, &room)) return false;
#else
    const char *own = (const char *)getauxval(AT_EXECFN);
#endif
    char real[PATH_MAX];
    if (!realpath(own, real)) return false;
    strrchr(real, '/')[1] = '\0';
    strcat(strcpy(settings_path, real), SETTINGS_NAME);
    return true;
}

static bool read_settings(void) {
    static char content[64 * 1024];
    int file = open(settings_path, O_RDONLY);
    ssize_t size = file < 0 ? -1 : read(file, content, sizeof content);
    if (size < 0) return false;
    close(file);

    char *words[MAX_WORDS];
    size_t count = 0;
    errno = EINVAL;
    if (size == 0 || size == sizeof content || content[size - 1]) return false;
    for (char *at = content; at < content + size; at += strlen(at) + 1) {
        if (count == MAX_WORDS) return false;
        words[count++] = at;
    }
    if (count < 5) return false;
    settings.build = words[0];
    settings.workers = words[1];
    settings.silence = milliseconds(text(words[2]));
    settings.deadline = milliseconds(text(words[3]));
    memcpy(settings.relay, words + 4, (count - 4) * sizeof *words);
    return true;
}

/* The payload */

/* Reads one JSON object from a stream that may never close, by counting its braces as the relay
 * does. Its data is NULL unless all of it came. What stands before it, such as a BOM, is left out. */
static Bytes read_payload(void) {
    const char *start = NULL;
    bool in_string = false, escaped = false;
    long depth = 0;
    while (!start || depth > 0) {
        size_t room = sizeof input - input_size;
        ssize_t count = room ? read_some(0, input + input_size, room, timeout()) : 0;
        if (count <= 0) return (Bytes){NULL, 0};
        for (const char *at = input + input_size; count--; at++, input_size++) {
            if (!start && *at != '{') continue;
            if (!start) start = at;
            if (*at == '"' && !escaped) in_string = !in_string;
            if (!in_string) depth += (*at == '{') - (*at == '}');
            escaped = *at == '\\' && !escaped;
        }
    }
    return (Bytes){start, (size_t)(input + input_size - start)};
}

/* The worker */

static int connect_to_worker(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%u.sock", (unsigned)geteuid());
    /* From inside the folder, since a socket's path may be only about 100 bytes long. */
    int worker = chdir(settings.workers) ? -1 : socket(AF_UNIX, SOCK_STREAM, 0);
    if (worker < 0) return -1;
    fcntl(worker, F_SETFD, FD_CLOEXEC);
    fcntl(worker, F_SETFL, O_NONBLOCK);
    return connect(worker, (struct sockaddr *)&address, sizeof address) ? -1 : worker;
}

static char *put_header(char *at, char type, size_t count) {
    *at++ = type;
    for (int shift = 0; shift < 32; shift += 8) *at++ = (char)(count >> shift & 0xff);
    return at;
}

static bool take_header(Bytes *from, char type, size_t *count) {
    if (from->size < 5 || from->data[0] != type) return false;
    *count = 0;
    for (int at = 4; at > 0; at--) *count = *count << 8 | (unsigned char)from->data[at];
    *from = (Bytes){from->data + 5, from->size - 5};
    return true;
}

static bool take_field(Bytes *from, Bytes *field) {
    if (!take_header(from, 's', &field->size) || field->size > from->size) return false;
    field->data = from->data;
    *from = (Bytes){from->data + field->size, from->size - field->size};
    return true;
}

static bool send_message(int worker, const Bytes *fields, size_t count) {
    char *end = put_header(message + 4, '(', count);
    for (const Bytes *field = fields; field < fields + count; field++) {
        if (5 + field->size > (size_t)(message + sizeof message - end)) return false;
        end = put_header(end, 's', field->size);
        if (field->size) memcpy(end, field->data, field->size);
        end += field->size;
    }
    size_t size = (size_t)(end - message);
    for (int at = 0; at < 4; at++) message[at] = (char)((size - 4) >> (24 - 8 * at) & 0xff);
    return !write_all(worker, (Bytes){message, size}, timeout()).size;
}

static bool receive(int worker, size_t size) {
    if (size > sizeof message) return false;
    for (size_t got = 0; got < size;) {
        ssize_t count = read_some(worker, message + got, size - got, timeout());
        if (count <= 0) return false;
        got += (size_t)count;
    }
    return true;
}

/* The next message that is not empty. An empty one says that the worker is still judging. */
static bool receive_message(int worker, Bytes *received) {
    size_t size = 0;
    while (!size) {
        if (!receive(worker, 4)) return false;
        for (int at = 0; at < 4; at++) size = size << 8 | (unsigned char)message[at];
    }
    *received = (Bytes){message, size};
    return receive(worker, size);
}

static bool exists(Bytes name) {
    char path[PATH_MAX];
    if (name.size >= sizeof path) return false;
    memcpy(path, name.data, name.size);
    path[name.size] = '\0';
    return !access(path, F_OK);
}

/* Prints the worker's answer, if there is one in time. Returns whether there was. */
static bool ask_worker(const char *agent) {
    int worker = connect_to_worker();
    if (worker < 0) return false;
    char start[24];
    snprintf(start, sizeof start, "%lld", (long long)started);
    Bytes payload = read_payload(), reply, output, linger, unseen;
    Bytes request[] = {text(settings.build), text(agent), payload, text(start), text(getenv("HOME"))};
    size_t count;
    if (!payload.data || !send_message(worker, request, sizeof request / sizeof *request) ||
        !receive_message(worker, &reply) || !take_header(&reply, '(', &count) || count < 2 ||
        !take_field(&reply, &output) || !take_field(&reply, &linger) || milliseconds(linger) < 0)
        return false;
    /* A folder that is here and not there: the worker lives in another view of the disk. */
    for (; count > 2; count--)
        if (!take_field(&reply, &unseen) || exists(unseen)) return false;

    write_all(1, output, now() + settings.deadline);
    int64_t printed = now(), lingers = milliseconds(linger);
    /* The worker records the call once it hears that its answer was given, and then hangs up. */
    if (!write_all(worker, text("!"), printed).size)
        read_some(worker, message, 1, printed + settings.silence / 2);
    wait_for(-1, 0, printed + lingers);
    return true;
}

/* The relay */

/* Returns a pipe that holds all that was read, or -1. The relay notices if a part is missing. */
static int carry_input(void) {
    int ends[2];
    if (!input_size || pipe(ends)) return -1;
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    Bytes left = write_all(ends[1], (Bytes){input, input_size}, 0);
    if (left.size && fork() == 0) {
        /* The agent waits until nobody holds its own pipes. */
        for (int descriptor = 0; descriptor < 3; descriptor++) close(descriptor);
        close(ends[0]);
        write_all(ends[1], left, now() + settings.deadline);
        _exit(0);
    }
    close(ends[1]);
    return ends[0];
}

/* Returns only if the relay cannot be started. */
static void become_relay(char **arguments) {
    char handover[64], *words[2 * MAX_WORDS + 1], **next = words;
    snprintf(handover, sizeof handover, "%lld %d %zu", (long long)started, carry_input(), input_size);
    for (char **word = settings.relay; *word; word++) *next++ = *word;
    *next++ = handover;
    for (int at = 0; at < MAX_WORDS && arguments[at]; at++) *next++ = arguments[at];
    *next = NULL;
    execv(words[0], words);
}

/* An uninstall deletes the settings first, and the runtime last. */
static bool is_uninstalled(void) { return access(settings_path, F_OK) && errno == ENOENT; }

/* Answers as the script that an uninstall leaves in this program's place. */
static int say_no_objection(const char *agent) {
    bool is_cursor = !strcmp(agent, "cursor");
    write_all(1, text(is_cursor ? "{\"permission\": \"allow\", \"continue\": true}\n" : "{}\n"), 0);
    /* The payload is drained, lest its writer see a broken pipe, but never waited for. Cursor can
     * lose the answer of a hook that exits at once. */
    int64_t until = now() + 50 * MILLISECOND;
    while (read_some(0, input, sizeof input, until) > 0) {}
    wait_for(-1, 0, until);
    return 0;
}

int main(int argc, char **argv) {
    started = now();
    signal(SIGPIPE, SIG_IGN);
    open_standard_streams();
    const char *agent = argc > 1 ? argv[1] : "";
    if (find_settings() && read_settings()) {
        if (argc == 3 && !strcmp(argv[2], "gate") && ask_worker(agent)) return 0;
        if (!is_uninstalled()) become_relay(argv + (argc > 0));
    }
    int cause = errno;
    if (cause == ENOENT && is_uninstalled()) return say_no_objection(agent);
    /* As with any hook that cannot start, the agent decides, and so fail_closed holds. */
    fprintf(stderr, "policyhub: the gate cannot start from %s: %s. Run policyhub-agent sync.\n",
            settings_path, strerror(cause));
    return 1;
}
