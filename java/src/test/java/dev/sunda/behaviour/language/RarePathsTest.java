package dev.sunda.behaviour.language;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Usage;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** A large kernel has no code for the paths that its items have not taken, and gains it when they do. */
@Tag("behaviour")
@Tag("every-device")
class RarePathsTest {
    private static final int N = 3001, PATHS = 60;

    /** Its paths have 36,000 instructions in all. Each item stores before it chooses one. */
    private static Class<?> newProgram() {
        StringBuilder arms = new StringBuilder(), methods = new StringBuilder();
        for (int path = 0; path < PATHS; path++) {
            arms.append("case %d -> path%d(i);\n".formatted(path, path));
            String terms = " + (v ^ %d)".formatted(path).repeat(150);
            methods.append("static int path%d(int v) { return 9 / (v - 2000)%s; }\n".formatted(path, terms));
        }
        return Javac.compile(Map.of("Paths", """
                import dev.sunda.behaviour.harness.Case;
                class Paths {
                    static Case make(int[] choices) {
                        int[] out = new int[choices.length];
                        return Case.of(choices.length, i -> {
                            out[i] += 3;
                            out[i] *= switch (choices[i]) { %s default -> 5; };
                        }, out);
                    }
                    %s
                }
                """.formatted(arms, methods))).load("Paths");
    }

    /** Item 2000 divides by zero on every path but -1. */
    private static Supplier<Case> launch(Class<?> program, IntUnaryOperator path, int leavers) {
        int[] choices = IntStream.range(0, N).map(path).toArray();
        boolean throwing = choices[2000] >= 0;
        return () -> CaseSuite.call(Case.class, program, "make", (Object) choices).handingBack(leavers)
                .throwingIf(throwing);
    }

    @OnEveryDevice
    void pathsThatNoItemTakesDoNotCountTowardsTheLimit(Device device) {
        Oracle.check(device, launch(newProgram(), i -> i % 4 - 1, 0));
    }

    @OnEveryDevice
    void aPathIsCompiledOnceAnItemHasTakenIt(Device device) {
        assumeTrue(device.compiles());
        Class<?> program = newProgram();
        Oracle.check(device, launch(program, i -> i % 2 - 1, 0));
        IntUnaryOperator withAnother = i -> i % 7 == 3 ? 41 : i % 2 - 1;
        Usage first = Oracle.check(device, launch(program, withAnother, N));
        assertTrue(first.handedBack() > 0, first::toString);
        Oracle.check(device, launch(program, withAnother, 0));
        assertEquals(0, Oracle.check(device, launch(program, withAnother, 0)).kernels());
    }

    @OnEveryDevice
    void anItemThrowsOnAPathThatHasNoCode(Device device) {
        Class<?> program = newProgram();
        Oracle.check(device, launch(program, i -> i % 2 - 1, 0));
        Oracle.check(device, launch(program, i -> i == 2000 ? 17 : i % 2 - 1, 0));
    }

    @OnEveryDevice
    void aKernelWhosePathsPassTheLimitMovesToTheJvm(Device device) {
        Class<?> program = newProgram();
        Oracle.check(device, launch(program, i -> i % 2 - 1, 0));
        for (int round = 0; round < 4; round++) {
            Oracle.checkWhereverItRuns(device, launch(program, i -> i == 2000 ? -1 : i % PATHS, N));
        }
    }
}
