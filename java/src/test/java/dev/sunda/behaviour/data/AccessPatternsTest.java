package dev.sunda.behaviour.data;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Primitive;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Loads and stores of every element type, by every pattern of index. The arrays are no longer than the pattern needs,
 * and start full of data, so a store to an element that no item owns shows.
 */
@Tag("behaviour")
@Tag("every-device")
@Tag("one-jdk")
class AccessPatternsTest {
    private enum Pattern {
        CONTIGUOUS("i", "n"),
        OFFSET("i + offset", "n + offset"),
        REVERSED("n - 1 - i", "n"),
        CONSTANT_STRIDE("3 * i + 1", "3 * n - 1"),
        CAPTURED_STRIDE("i * offset", "(n - 1) * offset + 1"),
        INDIRECT("order[i]", "n");

        final String index, length;

        Pattern(String index, String length) {
            this.index = index;
            this.length = length;
        }
    }

    private record Kernel(Primitive type, Pattern pattern) {
        String name() {
            return (type + "_" + pattern).toLowerCase(Locale.ROOT);
        }

        String source() {
            return """
                    import dev.sunda.behaviour.harness.*;
                    class NAME {
                        static TYPE[] samples(int length, int seed) {
                            return (TYPE[]) Primitive.of(TYPE.class).samples(length, seed);
                        }
                        static Case make(int n) {
                            int offset = 1 + n % 5;
                            int[] order = Samples.permutation(n), mask = Samples.below(3, n);
                            TYPE[] in = samples(LENGTH, 1), loaded = samples(n, 2), maskedLoad = samples(n, 3);
                            TYPE[] stored = samples(LENGTH, 4), maskedStore = samples(LENGTH, 5);
                            return Case.of(n, i -> {
                                loaded[i] = in[INDEX];
                                stored[INDEX] = in[i];
                                if (mask[i] == 0) maskedLoad[i] = in[INDEX];
                                else maskedStore[INDEX] = mask[i] == 1 ? in[i] : in[n / 2];
                            }, in, loaded, stored, maskedLoad, maskedStore);
                        }
                    }
                    """.replace("NAME", name()).replace("TYPE", type.toString())
                    .replace("INDEX", pattern.index).replace("LENGTH", pattern.length);
        }
    }

    @TestFactory
    Stream<DynamicTest> everyPatternOnEveryType() {
        List<Kernel> kernels = new ArrayList<>();
        for (Primitive type : Primitive.values()) {
            for (Pattern pattern : Pattern.values()) kernels.add(new Kernel(type, pattern));
        }
        MemoryLoader loader = Javac.compile(kernels.stream().collect(Collectors.toMap(Kernel::name, Kernel::source)));
        return kernels.stream().map(Kernel::name).flatMap(name -> CaseSuite.onEveryDevice(name, device ->
                Oracle.checkAtEveryCount(device, n -> CaseSuite.call(Case.class, loader.load(name), "make", n))));
    }
}
