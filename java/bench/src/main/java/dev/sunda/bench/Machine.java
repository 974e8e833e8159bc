package dev.sunda.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What a reader needs to know beside a figure. */
public final class Machine {
    public static String describe() {
        return "JDK " + Runtime.version().feature() + ", " + Runtime.getRuntime().availableProcessors() + " cores";
    }

    /** Virtual machines often hide the model's name, so its numbers are given too. */
    public static String processor() throws IOException {
        return cpuInfo("model name") + " (family " + cpuInfo("cpu family") + ", model " + cpuInfo("model") + ")";
    }

    private static String cpuInfo(String key) throws IOException {
        return Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
                .map(line -> line.split("\\s*:\\s*", 2))
                .filter(pair -> pair.length == 2 && pair[0].equals(key))
                .map(pair -> pair[1])
                .findFirst()
                .orElse("unknown");
    }

    private Machine() {}
}
