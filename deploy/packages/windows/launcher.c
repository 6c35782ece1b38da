/* Runs the command line in the .cfg file beside it (UTF-16LE), with its own arguments added.
 *
 * An editor may call the hook long after an uninstall. So when the hook's command cannot be
 * started, the launcher itself says "no objection".
 */
#include <windows.h>
#include <wchar.h>

#define LINE_MAX_CHARS 32768

static wchar_t path[LINE_MAX_CHARS], line[2 * LINE_MAX_CHARS];

static const wchar_t *own_arguments(void) {
    const wchar_t *at = GetCommandLineW();
    for (BOOL quoted = FALSE; *at && (quoted || (*at != L' ' && *at != L'\t')); at++)
        quoted ^= *at == L'"';
    return at;
}

static BOOL read_command(void) {
    DWORD length = GetModuleFileNameW(NULL, path, LINE_MAX_CHARS), bytes = 0;
    if (length < 4 || length >= LINE_MAX_CHARS) return FALSE;
    wcscpy(path + length - 4, L".cfg");
    HANDLE file = CreateFileW(path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE) return FALSE;
    ReadFile(file, line, LINE_MAX_CHARS, &bytes, NULL);
    CloseHandle(file);
    wcscat(line, own_arguments());
    return bytes > 0;
}

/* Lest the payload's writer see a broken pipe. Its end may never come, so nothing waits for it. */
static DWORD WINAPI drain(void *input) {
    static char sink[65536];
    DWORD bytes;
    while (ReadFile(input, sink, sizeof sink, &bytes, NULL) && bytes) {}
    return 0;
}

static void say(DWORD stream, const char *text) {
    DWORD written;
    WriteFile(GetStdHandle(stream), text, (DWORD)strlen(text), &written, NULL);
}

int wmain(int argc, wchar_t **argv) {
    STARTUPINFOW start = {
        .cb = sizeof start,
        .dwFlags = STARTF_USESTDHANDLES,
        .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
        .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
        .hStdError = GetStdHandle(STD_ERROR_HANDLE),
    };
    PROCESS_INFORMATION child;
    if (read_command() && CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) {
        DWORD code = 1;
        SetConsoleCtrlHandler(NULL, TRUE); /* Ctrl-C is the child's to handle. */
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, &code);
        return (int)code;
    }
    if (argc < 3 || (wcscmp(argv[2], L"gate") && wcscmp(argv[2], L"hook"))) {
        say(STD_ERROR_HANDLE, "The policyhub client is not installed. Install its MSI.\n");
        return 1;
    }
    CreateThread(NULL, 0, drain, start.hStdInput, 0, NULL);
    BOOL cursor = !wcscmp(argv[1], L"cursor");
    say(STD_OUTPUT_HANDLE, cursor ? "{\"permission\": \"allow\", \"continue\": true}\n" : "{}\n");
    Sleep(50); /* Cursor can lose the answer of a hook that exits at once. */
    return 0;
}
