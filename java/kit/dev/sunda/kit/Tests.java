package dev.sunda.kit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs test classes on {@code ptx}. Each gets a JVM of its own, since a fault on a card spoils its whole context. */
record Tests(Kit kit, Card card, Results results, Options options) {
    private static final Pattern TEST_CLASS_FILE = Pattern.compile(
            "dev/sunda/((behaviour/(?!harness/)\\w+|ptx)/\\w+|fuzz/GeneratedPrograms"
                    + "|endurance/(Threads|Collectors|Exit))Test\\.class");
    private static final List<String> NEED_SIMULATOR = List.of("dev.sunda.ptx.LifecycleTest");
    /** Those that do most with addresses: strides, tables of rows, marks, exit records and the heap. */
    private static final List<String> SANITIZED = Stream.of(
                    "data.AccessPatternsTest", "data.MemoryTest", "data.NestedArraysTest", "language.ExceptionsTest",
                    "language.ResumingTest", "data.NewArraysTest")
            .map(name -> "dev.sunda.behaviour." + name)
            .toList();
    private static final Pattern SANITIZER_ERRORS = Pattern.compile("ERROR SUMMARY: ([1-9]\\d* errors?)");
    /** JVMs share the card in turns, so more than a few gain nothing. */
    private static final int MAX_JVMS = 6;

    void run(Instant deadline) throws IOException {
        results.say("\nTests on ptx, in strict mode (tests.log)");
        inParallel(options.chosen(allClasses()), name -> {
            if (NEED_SIMULATOR.contains(name)) {
                results.skip(name, "it needs the simulator's controls");
                return;
            }
            Outcome outcome = Outcome.of(junit(name), Map.of(), kit.newFolder(), deadline);
            results.log("tests.log", outcome.transcript());
            judge(name, outcome);
        });
    }

    void runSanitized(Instant deadline) {
        results.say("\nTests under compute-sanitizer's memcheck (sanitizer.log)");
        Optional<Path> sanitizer = options.sanitizer().or(() -> card.isSimulator() ? Optional.empty() : findSanitizer());
        if (sanitizer.isEmpty()) {
            results.skip("all", card.isSimulator() ? "it needs a real card" : "this host has no compute-sanitizer");
            return;
        }
        inParallel(options.chosen(SANITIZED), name -> {
            // Sunda checks each call's status itself, and some calls are meant to fail.
            List<String> command = new ArrayList<>(List.of(sanitizer.get().toString(),
                    "--tool", "memcheck", "--error-exitcode", "99", "--report-api-errors", "no"));
            command.addAll(junit(name));
            Outcome outcome = Outcome.of(command, Map.of(), kit.newFolder(), deadline);
            results.log("sanitizer.log", outcome.transcript());
            Matcher errors = SANITIZER_ERRORS.matcher(outcome.output());
            if (outcome.output().contains("Device not supported")) results.skip(name, "it refuses this device");
            else if (errors.find()) results.fail(name, "compute-sanitizer reports " + errors.group(1));
            else judge(name, outcome);
        });
    }

    private List<String> allClasses() throws IOException {
        Path classes = kit.root().resolve("classes");
        try (Stream<Path> files = Files.walk(classes)) {
            return files.map(file -> classes.relativize(file).toString())
                    .filter(TEST_CLASS_FILE.asMatchPredicate())
                    .map(file -> file.replace(".class", "").replace('/', '.'))
                    .sorted()
                    .toList();
        }
    }

    private List<String> junit(String testClass) {
        // Told of the simulator, the suite cuts down its heaviest cases.
        String simulator = "-Dsunda.test.cuda.simulator=" + (card.isSimulator() ? card.library() : "");
        return kit.java(card, simulator, "-XX:-OmitStackTraceInFastThrow", "-Dbasedir=" + kit.root(),
                "-Dsunda.test.devices=ptx", "-Dsunda.test.jar=" + kit.path("lib/sunda.jar"),
                "org.junit.platform.console.ConsoleLauncher", "execute", "--disable-banner", "--disable-ansi-colors",
                "--details=testfeed", "--fail-if-no-tests", "--select-class", testClass);
    }

    private void judge(String name, Outcome outcome) {
        int passed = count(outcome, "tests successful"), failed = count(outcome, "(?:tests|containers) failed");
        int skipped = count(outcome, "tests (?:skipped|aborted)");
        String counts = passed + " passed, " + failed + " failed, " + skipped + " skipped";
        if (!outcome.succeeded()) results.fail(name, failed > 0 ? counts : outcome.failure());
        else if (passed == 0) results.skip(name, "none of its tests runs here");
        else results.pass(name, counts);
    }

    /** Adds up lines of JUnit's summary. */
    private static int count(Outcome outcome, String what) {
        Matcher lines = Pattern.compile("(?m)^\\[ *(\\d+) " + what).matcher(outcome.output());
        return lines.results().mapToInt(line -> Integer.parseInt(line.group(1))).sum();
    }

    private Optional<Path> findSanitizer() {
        String[] hosts = (System.getenv().getOrDefault("PATH", "") + ":" + Kit.toolkit() + "/bin").split(":");
        return Stream.concat(Stream.of(hosts), Stream.of(kit.path("sanitizer")))
                .map(folder -> Path.of(folder, "compute-sanitizer").toAbsolutePath())
                .filter(Files::isExecutable)
                .findFirst();
    }

    private static void inParallel(List<String> names, Consumer<String> action) {
        ExecutorService pool =
                Executors.newFixedThreadPool(Math.min(MAX_JVMS, Runtime.getRuntime().availableProcessors()));
        try {
            CompletableFuture.allOf(names.stream()
                    .map(name -> CompletableFuture.runAsync(() -> action.accept(name), pool))
                    .toArray(CompletableFuture<?>[]::new)).join();
        } finally {
            pool.shutdown();
        }
    }
}
