package dev.sunda.hsail;

import static dev.sunda.cuda.Simulated.assertContains;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.sunda.behaviour.harness.Javac;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Kernels with more values than HSAIL has registers. The assembler refuses any that names too many. */
@Tag("hsail-only")
class RegistersTest {
    private static final int ITEMS = 9;

    private static String lines(int count, IntFunction<String> line) {
        return IntStream.range(0, count).mapToObj(line).collect(Collectors.joining("\n"));
    }

    /** Holds the statements, which mix {@code seed} into {@code sum}, to the JVM's result. Returns their HSAIL. */
    private static String check(String statements) throws Exception {
        Class<?> wide = Javac.compile(Map.of("Wide", """
                class Wide {
                    static void item(long[] data, int i) {
                        long seed = data[i], sum = 0;
                        %s
                        data[i] = sum;
                    }
                }
                """.formatted(statements))).load("Wide");
        Method item = Kernels.method(wide, "item");
        item.setAccessible(true);
        long[] expected = new Random(1).longs(ITEMS).toArray(), actual = expected.clone();
        for (int i = 0; i < ITEMS; i++) item.invoke(null, expected, i);
        HsailBackend.instance().installKernel(item).execute(ITEMS, actual);
        assertArrayEquals(expected, actual);
        return HsailBackend.instance().compileKernel(item);
    }

    @Test
    void valuesThatComeOneAfterAnotherShareAFewRegisters() throws Exception {
        String text = check(lines(300, k -> "sum = sum < seed ? sum * %d + seed : sum ^ %<d;".formatted(2 * k + 3)));
        assertFalse(text.matches("(?s).*(spill|\\$[csd]\\d\\d).*"), text);
    }

    /** Each round passes every value on to its neighbour, which is one long cycle of moves. */
    @ParameterizedTest
    @CsvSource({"int, 1050, %spilled_s", "double, 530, %spilled_d"})
    void valuesThatAreLiveTogetherSpill(String type, int count, String segment) throws Exception {
        assertContains(segment, check(type + " v0 = (int) seed;"
                + lines(count - 1, k -> "%s v%d = v%d + 3;".formatted(type, k + 1, k))
                + "for (int round = i; round != 0; round >>= 1) { " + type + " first = v0;"
                + lines(count - 1, k -> "v%d = v%d;".formatted(k, k + 1))
                + "v%d = first; } %s mixed = 0;".formatted(count - 1, type)
                + lines(count, k -> "mixed = v%d - mixed%s;".formatted(k, k % 7 == 0 ? " / 2" : ""))
                + "sum = (long) mixed;"));
    }

    @Test
    void conditionsThatAreLiveTogetherSpill() throws Exception {
        String round = lines(140, k -> "sum = (byte) seed < %d ? sum * 3 : sum + 1;".formatted(k - 70));
        assertContains("%spilled_c", check(round + round));
    }
}
