package dev.sunda.behaviour.language;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Usage;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** Each construct that does not compile, on a path that few items take, before and after an item's first store. */
@Tag("behaviour")
@Tag("every-device")
class UnsupportedCodeTest {
    private static final int ITEMS = 1000, NO_ITEM = -1, RARE_ITEM = 613;
    private static final int CONSTRUCT_LINE = 11;

    private enum Construct {
        SYNCHRONIZED_BLOCK("lock|monitor|synchroniz", "synchronized (self) { v++; }"),
        SYNCHRONIZED_METHOD("lock|monitor|synchroniz", "v = locked(v);"),
        FORMATTING("formatter", "v += String.format(\"%d\", v).length();"),
        OUTPUT("outputstream.write", "SINK.write(v); v++;"),
        NATIVE_CALL("native", "v += System.nanoTime() == 0 ? 1 : 2;");

        final String wording, statement;

        Construct(String wording, String statement) {
            this.wording = wording;
            this.statement = statement;
        }
    }

    private record Kernel(Construct construct, boolean afterStore) {
        String name() {
            return (construct + (afterStore ? "_after" : "_before") + "_a_store").toLowerCase(Locale.ROOT);
        }

        String source() {
            return """
                    import dev.sunda.behaviour.harness.Case;
                    class %1$s {
                        static final java.io.ByteArrayOutputStream SINK = new java.io.ByteArrayOutputStream();
                        static synchronized int locked(int v) { return v + 1; }
                        static Case make(int n, int rare, int divisor) {
                            %1$s self = new %1$s();
                            int[] out = new int[n];
                            return Case.of(n, i -> {
                                int v = i * 3;
                                %2$s
                                if (i == rare) { %3$s v /= divisor; }
                                out[i] = out[i] * 5 + v;
                            }, out);
                        }
                    }
                    """.formatted(name(), afterStore ? "out[i] += 7;" : "", construct.statement);
        }

        Case make(int rareItem, int divisor) {
            return CaseSuite.call(Case.class, loader.load(name()), "make", ITEMS, rareItem, divisor);
        }
    }

    private static final List<Kernel> KERNELS = new ArrayList<>();
    private static MemoryLoader loader;

    @BeforeAll
    static void compileKernels() {
        for (Construct construct : Construct.values()) {
            KERNELS.addAll(List.of(new Kernel(construct, false), new Kernel(construct, true)));
        }
        loader = Javac.compile(KERNELS.stream().collect(Collectors.toMap(Kernel::name, Kernel::source)));
    }

    private static Stream<DynamicTest> forKernels(BiConsumer<Kernel, Device> test) {
        return KERNELS.stream()
                .flatMap(kernel -> CaseSuite.onEveryDevice(kernel.name(), device -> test.accept(kernel, device)));
    }

    @TestFactory
    Stream<DynamicTest> costsNothingIfNoItemReachesIt() {
        return forKernels((kernel, device) ->
                Oracle.check(device, () -> kernel.make(NO_ITEM, 1)));
    }

    @TestFactory
    Stream<DynamicTest> anItemThatReachesItFinishesOnTheJvm() {
        return forKernels((kernel, device) -> {
            Usage usage = Oracle.check(device, () -> kernel.make(RARE_ITEM, 1).leaving(1));
            assertEquals(device.compiles() ? 1 : 0, usage.handedBack());
        });
    }

    @TestFactory
    Stream<DynamicTest> anItemThatThenThrowsGivesItsOwnExceptionInStrictMode() {
        return forKernels((kernel, device) ->
                Oracle.check(device, () -> kernel.make(RARE_ITEM, 0).throwingIf(true)));
    }

    @TestFactory
    Stream<DynamicTest> strictModeNamesTheConstructAndItsLine() {
        return forKernels((kernel, device) -> {
            if (!device.compiles()) {
                Oracle.check(device, () -> kernel.make(RARE_ITEM, 1));
                return;
            }
            String message = Oracle.refusal(device, kernel.make(RARE_ITEM, 1));
            assertTrue(Pattern.compile("(:|line )" + CONSTRUCT_LINE + "\\b").matcher(message).find(), message);
            String withoutNames = message.replace(kernel.name(), "").toLowerCase(Locale.ROOT);
            assertTrue(Pattern.compile(kernel.construct.wording).matcher(withoutNames).find(), message);
        });
    }
}
