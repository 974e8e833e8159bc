package dev.sunda.kit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/**
 * The GPU kit's one command; see docs/internals/gpu-kit.md. Its status is 1 if a step failed, and 2 if none could
 * start.
 */
public final class Main {
    // When each step must be over, in seconds from the start. So a step inherits the time that earlier ones leave.
    private static final int CARD_BY = 30, RECORDING_BY = 60, TIMINGS_BY = 240, TARGETS_BY = 360, TESTS_BY = 480,
            SANITIZER_BY = 530;

    private final Instant start = Instant.now();
    private final Kit kit;
    private final Options options;

    private Main(Kit kit, Options options) {
        this.kit = kit;
        this.options = options;
    }

    public static void main(String[] args) throws IOException {
        int status;
        try (Kit kit = Kit.at(Path.of(System.getProperty("sunda.kit")))) {
            status = new Main(kit, Options.parse(List.of(args))).run();
        } catch (Options.Unusable e) {
            System.err.println(e.getMessage());
            status = 2;
        }
        System.exit(status);
    }

    private int run() throws IOException {
        Outcome probe = child(CARD_BY, kit.path("bin/run_peer"), options.driver());
        if (!probe.succeeded()) {
            new Results(options.results(), "NO CARD: nothing ran").say(probe.transcript());
            return 2;
        }
        Card card = Card.from(probe);
        Results results = new Results(options.results(), card.source());
        describeHost(card, results);
        record(card, results);
        new Timings(kit, card, results, options).run(start.plusSeconds(TIMINGS_BY));
        new Targets(kit, card, results, options).run(start.plusSeconds(TARGETS_BY));
        Tests tests = new Tests(kit, card, results, options);
        tests.run(start.plusSeconds(TESTS_BY));
        tests.runSanitized(start.plusSeconds(SANITIZER_BY));
        if (!results.anyPassed() && !results.anyFailed()) results.fail("the run", "nothing ran");

        results.say("\n" + (results.anyFailed() ? "Some steps FAILED" : "No step failed") + ", in "
                + Duration.between(start, Instant.now()).toSeconds() + " s. " + card.source());
        return results.anyFailed() ? 1 : 0;
    }

    private void describeHost(Card card, Results results) throws IOException {
        results.say("Sunda " + Files.readString(kit.root().resolve("VERSION")).strip() + ", JDK " + Runtime.version()
                + ", " + Runtime.getRuntime().availableProcessors() + " cores, Linux "
                + System.getProperty("os.version") + ", " + start);
        results.say("Driver: " + card.library());
        if (!card.isSimulator()) {
            Outcome query = child(CARD_BY, "nvidia-smi", "--format=csv",
                    "--query-gpu=name,driver_version,memory.total,clocks.max.sm,pcie.link.gen.max");
            results.say(query.succeeded() ? query.output().strip() : "No nvidia-smi: " + query.failure());
        }
        if (options.quick()) results.say("A quick run: the workloads have a few items only");
        if (!options.only().pattern().isEmpty()) results.say("A partial run: only " + options.only());
    }

    private void record(Card card, Results results) {
        results.say("\nInstruction results, for the simulator to replay (recording.txt)");
        for (String name : options.chosen(List.of("recording"))) {
            Outcome outcome = child(RECORDING_BY,
                    kit.path("bin/cuda-recorder"), "record", card.library(), results.file("recording.txt").toString());
            if (outcome.succeeded()) results.pass(name, outcome.output().strip());
            else results.fail(name, outcome.failure() + "\n" + outcome.output().strip());
        }
    }

    private Outcome child(int seconds, String... command) {
        return Outcome.of(List.of(command), Map.of(), kit.newFolder(), start.plusSeconds(seconds));
    }
}
