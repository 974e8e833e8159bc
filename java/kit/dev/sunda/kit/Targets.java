package dev.sunda.kit;

import dev.sunda.bench.targets.BandwidthTarget;
import dev.sunda.bench.targets.ProductTarget;
import dev.sunda.bench.targets.TransferTarget;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Measures each {@link Target}, one process at a time, and prints the table. */
record Targets(Kit kit, Card card, Results results, Options options) {
    private static final double SECONDS = 1;
    /** A program that hangs may take this long from the others. */
    private static final Duration PATIENCE = Duration.ofSeconds(70);

    /** The main classes, by the names that {@code --only} sees. The last needs JDK 21, so it may be absent. */
    private static final Map<String, String> PROGRAMS = new LinkedHashMap<>();

    static {
        PROGRAMS.put("targetTransfers", TransferTarget.class.getName());
        PROGRAMS.put("targetProduct", ProductTarget.class.getName());
        PROGRAMS.put("targetBandwidth", BandwidthTarget.class.getName());
        PROGRAMS.put("targetLlama", "example.llm.LlamaTarget");
    }

    void run(Instant deadline) {
        List<String> names = options.chosen(List.copyOf(PROGRAMS.keySet()));
        if (names.isEmpty()) return;
        results.say("\nTargets for an H100, each checked against the JVM (timings.log)");
        Map<String, Double> figures = new HashMap<>();
        for (String name : names) {
            Instant limit = Instant.now().plus(PATIENCE);
            figures.putAll(measure(name, limit.isBefore(deadline) ? limit : deadline));
        }
        results.say(card.isSimulator()
                ? "\nSpeeds of the SIMULATOR on the host's CPU. They say nothing about any GPU."
                : "\nSpeeds on " + card.name());
        if (options.quick()) results.say("A quick run: the matrices, the arrays and the model are tiny");
        results.say(Target.HEADING);
        Target.ALL.forEach(target -> results.say(target.row(figures, card, options.quick())));
        if (!card.isSimulator() && figures.containsKey("memory.copy")) {
            results.say("The driver's own copy within the card moves " + Target.number(figures.get("memory.copy"))
                    + " GB/s");
        }
    }

    /** A program that fails gives no figures, so that no wrong result gets a verdict. */
    private Map<String, Double> measure(String name, Instant deadline) {
        String program = PROGRAMS.get(name);
        if (!Files.exists(Path.of(kit.path("classes/" + program.replace('.', '/') + ".class")))) {
            results.skip(name, "it needs a kit that was built with JDK 21 or later");
            return Map.of();
        }
        List<String> command = kit.java(card, "-Xmx6g", "-Dsunda.strict=true", program,
                "" + (options.quick() ? 0 : SECONDS), kit.path("bin/run_limits"));
        command.addAll(cublasLibraries());
        Outcome outcome = Outcome.of(command, Map.of("SUNDA_LOG", "warn"), kit.newFolder(), deadline);
        results.log("timings.log", outcome.transcript());
        if (!outcome.succeeded()) {
            results.fail(name, outcome.failure());
            return Map.of();
        }
        String cublas = outcome.fact("cublas"), absence = outcome.fact("absent");
        results.pass(name, "Sunda agrees with the JVM" + (cublas == null ? "" : ", and so does " + cublas));
        if (absence != null) results.skip("cuBLAS", "name its library with --cublas; " + absence);
        return outcome.figures();
    }

    /** The host's needs a real card. A bare name is looked for on the loader's path. */
    private List<String> cublasLibraries() {
        if (options.cublas().isPresent()) return List.of(options.cublas().get().toString());
        if (card.isSimulator()) return List.of();
        return Stream.of("libcublas.so.13", "libcublas.so.12")
                .flatMap(name -> Stream.of(name, Kit.toolkit() + "/lib64/" + name))
                .toList();
    }
}
