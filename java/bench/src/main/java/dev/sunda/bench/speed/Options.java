package dev.sunda.bench.speed;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The command line of {@link SpeedReport}. */
record Options(Path peers, Optional<String> device, Optional<Pattern> only, boolean once, Optional<Path> page) {
    static final String USAGE = """
            usage: SpeedReport PEERS [--device NAME] [--only PATTERN] [--once] [--write PAGE]
              PEERS           the folder that tools/build_peers.sh filled
              --device NAME   set sunda.device, in place of default settings
              --only PATTERN  run the jobs in whose SUITE/JOB the pattern is found, such as ^nests/ or gemm
              --once          run each job once, which checks its output but gives no useful time
              --write PAGE    put the tables between the marks in that page, such as docs/performance.md""";

    static Options parse(String[] args) {
        Deque<String> rest = new ArrayDeque<>(List.of(args));
        Path peers = Path.of(next(rest, "PEERS"));
        Optional<String> device = Optional.empty();
        Optional<Pattern> only = Optional.empty();
        Optional<Path> page = Optional.empty();
        boolean once = false;
        while (!rest.isEmpty()) {
            String option = rest.remove();
            switch (option) {
                case "--device" -> device = Optional.of(next(rest, "NAME"));
                case "--only" -> only = Optional.of(Pattern.compile(next(rest, "PATTERN")));
                case "--write" -> page = Optional.of(Path.of(next(rest, "PAGE")));
                case "--once" -> once = true;
                default -> throw new IllegalArgumentException("there is no option " + option);
            }
        }
        Options options = new Options(peers, device, only, once, page);
        if (Arrays.stream(Suite.values()).allMatch(suite -> options.chosen(suite).isEmpty())) {
            throw new IllegalArgumentException("no job that runs on this JDK matches " + only.orElseThrow());
        }
        return options;
    }

    List<String> chosen(Suite suite) {
        return suite.names().stream()
                .filter(name -> only.isEmpty() || only.get().matcher(suite.id() + "/" + name).find())
                .toList();
    }

    /** All that a reader of the figures must know about the options. */
    String describe() {
        return device.map(name -> "`-Dsunda.device=" + name + "`").orElse("default settings")
                + only.map(pattern -> ", only the jobs that match `" + pattern + "`").orElse("")
                + (once ? ", one cold run of each job" : "");
    }

    private static String next(Deque<String> rest, String what) {
        if (rest.isEmpty()) throw new IllegalArgumentException(what + " is missing");
        return rest.remove();
    }
}
