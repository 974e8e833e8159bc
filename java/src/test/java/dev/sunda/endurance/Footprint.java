package dev.sunda.endurance;

import dev.sunda.behaviour.harness.Simulator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * This process's memory, as Linux reports it. The Java heap must be of a fixed size and touched in advance, so that it
 * has no part in a difference.
 *
 * @param residentKb the resident pages that belong to no file
 * @param codeKb the executable mappings, less the JIT's, which are writable too
 * @param modules those that are loaded on the simulated CUDA driver, which interprets its code
 */
record Footprint(long residentKb, long codeKb, long modules) {
    static Footprint now() throws IOException {
        long resident = 0, code = 0;
        for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
            if (line.startsWith("RssAnon:")) resident = Long.parseLong(line.replaceAll("\\D", ""));
        }
        for (String line : Files.readAllLines(Path.of("/proc/self/maps"))) {
            String[] columns = line.split(" +"), range = columns[0].split("-");
            if (columns[1].equals("r-xp")) {
                code += (Long.parseLong(range[1], 16) - Long.parseLong(range[0], 16)) >> 10;
            }
        }
        return new Footprint(resident, code, Boolean.getBoolean("modules") ? loadedModules() : 0);
    }

    private static long loadedModules() {
        String line = Simulator.report().lines().filter(it -> it.startsWith("leaked_modules ")).findAny().orElseThrow();
        return Long.parseLong(line.split(" ")[1]);
    }

    boolean hasCodeOf(Footprint other) {
        return codeKb == other.codeKb && modules == other.modules;
    }

    void printGrowthSince(Footprint earlier) {
        Facts.print("residentGrowthKb", residentKb - earlier.residentKb);
        Facts.print("codeGrowthKb", codeKb - earlier.codeKb);
        Facts.print("moduleGrowth", modules - earlier.modules);
    }
}
