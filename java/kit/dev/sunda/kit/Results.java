package dev.sunda.kit;

import static java.nio.file.StandardOpenOption.APPEND;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;

/** The results folder. It is written as the run goes, so a run that is killed leaves what it had. */
final class Results {
    /** With room for notes beyond it, a log stays under the 16 MiB that some hosts let out in one file. */
    private static final long MAX_LOG_BYTES = 12 << 20;
    private static final int MAX_ENTRY_CHARS = 1 << 19;

    private final Path folder;
    private final String heading;
    private final Set<String> started = new HashSet<>();
    private boolean anyPassed, anyFailed;

    /** Every file starts with {@code heading}. */
    Results(Path folder, String heading) throws IOException {
        this.folder = Files.createDirectories(folder);
        this.heading = heading;
        System.out.println(heading);
    }

    Path file(String name) {
        return folder.resolve(name);
    }

    /** Adds a line to the summary, and prints it. */
    synchronized void say(String line) {
        System.out.println(line);
        append("summary.txt", line + "\n");
    }

    synchronized void fail(String what, String why) {
        anyFailed = true;
        say("  FAILED   " + what + ": " + why);
    }

    synchronized void pass(String what, String detail) {
        anyPassed = true;
        say("  passed   " + what + ": " + detail);
    }

    void skip(String what, String why) {
        say("  SKIPPED  " + what + ": " + why);
    }

    synchronized boolean anyPassed() {
        return anyPassed;
    }

    synchronized boolean anyFailed() {
        return anyFailed;
    }

    /** Keeps the start and the end of a text that is too long. */
    synchronized void log(String name, String text) {
        int room = file(name).toFile().length() < MAX_LOG_BYTES ? MAX_ENTRY_CHARS : 2000;
        append(name, text.length() <= room
                ? text
                : text.substring(0, room / 2) + "\n[cut]\n" + text.substring(text.length() - room / 2));
    }

    private void append(String name, String text) {
        try {
            if (started.add(name)) Files.writeString(file(name), heading + "\n");
            Files.writeString(file(name), text, APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
