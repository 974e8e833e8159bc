package dev.sunda.behaviour.language;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;

/** Calls may nest 64 deep, and a kernel may have 20,000 bytecode instructions after inlining. */
@Tag("behaviour")
@Tag("every-device")
class LimitsTest {
    private static final String CALL_ONCE = "NEXT(v * 3) + 1", CALL_TWICE = "NEXT(v) ^ NEXT(v + 1) * 3";

    /** A lambda that calls the first of a chain of methods for the items below {@code callers}. */
    private static Supplier<Case> chain(int length, String link, int callers) {
        return chain(length, link, callers, "m0(i)");
    }

    private static Supplier<Case> chain(int length, String link, int callers, String calls) {
        StringBuilder methods = new StringBuilder("static int m%d(int v) { return v * v; }\n".formatted(length - 1));
        for (int k = 0; k < length - 1; k++) {
            methods.append("static int m%d(int v) { return %s; }\n".formatted(k, link.replace("NEXT", "m" + (k + 1))));
        }
        Class<?> chain = Javac.compile(Map.of("Chain", """
                import dev.sunda.behaviour.harness.Case;
                class Chain {
                    static Case make(int callers) {
                        int[] out = new int[100];
                        return Case.of(100, i -> out[i] += i < callers ? %s : 1, out);
                    }
                    %s
                }
                """.formatted(calls, methods))).load("Chain");
        return () -> CaseSuite.call(Case.class, chain, "make", callers);
    }

    private static void checkPastTheLimit(Device device, Supplier<Case> factory, String limit) {
        Oracle.checkWhereverItRuns(device, factory);
        if (!device.compiles()) return;
        String reason = Oracle.refusal(device, factory.get());
        assertTrue(Pattern.compile("(?<![:\\w])" + limit + "\\b").matcher(reason).find(), reason);
    }

    @OnEveryDevice
    void callsSixtyDeepCompile(Device device) {
        Oracle.check(device, chain(60, CALL_ONCE, 100));
    }

    @OnEveryDevice
    void callsSeventyDeepDoNot(Device device) {
        checkPastTheLimit(device, chain(70, CALL_ONCE, 100), "64");
    }

    @OnEveryDevice
    void sevenThousandInstructionsCompile(Device device) {
        Oracle.check(device, chain(10, CALL_TWICE, 100));
    }

    @OnEveryDevice
    void thirtyThousandInstructionsThatEveryItemRunsDoNot(Device device) {
        checkPastTheLimit(device, chain(51, "NEXT(v)" + " + (v ^ 5)".repeat(150), 100), "20,?000");
    }

    @OnEveryDevice
    void methodsAreSharedWhereInliningWouldPassTheLimit(Device device) {
        Oracle.check(device, chain(12, CALL_TWICE, 100));
    }

    @OnEveryDevice
    void methodsAreSharedAmongCallsThatLieBeyondTheLimit(Device device) {
        String link = "NEXT(v)" + " ^ 3 * NEXT(v + 1)".repeat(12) + " + (v ^ 5)".repeat(500);
        Oracle.check(device, chain(3, link, 100, "m0(i)" + " ^ 3 * m0(i + out[i])".repeat(8)));
    }

    @OnEveryDevice
    void inliningStopsLongBeforeATrillionCalls(Device device) {
        Oracle.checkWhereverItRuns(device, chain(40, CALL_TWICE, 0));
    }
}
