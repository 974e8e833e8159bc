package dev.sunda.heap;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Collector;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Linger;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.internal.Tuning;
import java.util.List;
import java.util.Random;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * As {@link CaseSuite}, for cases that the CPU must run in place. Each is checked again while its items {@link Linger},
 * if they do, and collections move their objects.
 */
abstract class InPlaceSuite {
    static final Device CPU = new Device("cpu");
    static final int N = 203;
    /** For a case that takes one. {@link Tuning} tunes only for the second. */
    private static final List<Integer> COUNTS = List.of(64, N);

    @TestFactory
    Stream<DynamicTest> cases() {
        return CaseSuite.factoriesOf(getClass()).stream().flatMap(factory -> {
            String name = factory.getName();
            return CaseSuite.on(List.of(CPU), name, cpu -> {
                if (factory.getParameterCount() == 0) check(name, () -> CaseSuite.call(Case.class, getClass(), name));
                else COUNTS.forEach(n -> check(name, () -> CaseSuite.call(Case.class, getClass(), name, n)));
            });
        });
    }

    private void check(String name, Supplier<Case> factory) {
        Oracle.check(CPU, factory);
        Case sample = factory.get();
        assertInPlace(sample.body());
        if (collections() > 0) {
            Random random = new Random(name.hashCode());
            assertTrue(Collector.interrupt(collections(), sample.items(), random, () -> Oracle.check(CPU, factory)) > 0,
                    "no collection came while it ran");
        }
    }

    /** How many are wanted in the middle of each case's launches. */
    int collections() {
        return 0;
    }

    static void assertInPlace(IntConsumer body) {
        assertTrue(CPU.usesInPlace(body), () -> CPU.explain(body));
    }
}
