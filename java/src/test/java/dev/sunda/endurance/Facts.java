package dev.sunda.endurance;

import dev.sunda.Statistics;
import dev.sunda.Sunda;

/** How the programs of this package report. */
final class Facts {
    static void print(String key, Object value) {
        System.out.println(key + "=" + value);
    }

    /** Makes a failure on any thread the program's. */
    static void haltOnAnyFailure() {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            try {
                failure.printStackTrace();
            } finally {
                Runtime.getRuntime().halt(1);
            }
        });
    }

    static long compiledLaunches() {
        Statistics statistics = Sunda.statistics();
        return statistics.launches("cpu") + statistics.launches("ptx") + statistics.launches("hsail");
    }

    private Facts() {}
}
