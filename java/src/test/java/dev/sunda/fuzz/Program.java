package dev.sunda.fuzz;

import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.fuzz.writer.ProgramWriter;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/**
 * A class with a method {@code static Call make(Inputs in)}, generated from a seed. Its lambda always ends, and no
 * item touches an element or a field that another writes, other than through a {@link Protocol}.
 */
public record Program(long seed, String name, Features features, String source) {
    private static final int BATCH = 50;

    /** The tests of programs with consecutive seeds. They are generated and compiled as the stream reaches them. */
    static Stream<DynamicTest> tests(long firstSeed, int count, Purpose purpose,
            BiFunction<Program, Class<?>, Stream<DynamicTest>> tests) {
        return IntStream.iterate(0, first -> first < count, first -> first + BATCH).boxed().flatMap(first -> {
            List<Program> batch = IntStream.range(first, Math.min(first + BATCH, count))
                    .mapToObj(k -> new ProgramWriter(firstSeed + k, purpose).program())
                    .toList();
            MemoryLoader loader =
                    Javac.compile(batch.stream().collect(Collectors.toMap(Program::name, Program::source)));
            return batch.stream().flatMap(program -> tests.apply(program, loader.load(program.name())));
        });
    }

    static Call make(Class<?> compiled, Inputs inputs) {
        return CaseSuite.call(Call.class, compiled, "make", inputs);
    }

    /** Adds the seed and the source to a failure. */
    void explaining(Runnable check) {
        try {
            check.run();
        } catch (AssertionError e) {
            throw new AssertionError("%s%nRepeat with -Dsunda.fuzz.seed=%d -Dsunda.fuzz.programs=1%n%s"
                    .formatted(e.getMessage(), seed, listing()), e.getCause());
        }
    }

    /** With line numbers, to match a failure's frames. */
    private String listing() {
        StringBuilder listing = new StringBuilder();
        int number = 1;
        for (String line : source.split("\n")) listing.append("/*%3d*/ %s\n".formatted(number++, line));
        return listing.toString();
    }
}
