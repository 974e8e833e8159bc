package dev.sunda.behaviour.language;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.ChildJvm;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import java.nio.file.Path;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** Recursion without end, in a JVM of its own, which a native stack overflow would kill. */
@Tag("behaviour")
@Tag("every-device")
class RunawayRecursionTest {
    static final class RunsAway {
        private static final int N = 100, VICTIM = 70;

        RunsAway next;

        private static int pure(int k) {
            return k == 0 ? 0 : pure(k - 1) * 3 + 1;
        }

        private static void storing(int[] out, int i, int k) {
            out[i]++;
            if (k != 0) storing(out, i, k - 1);
            out[i] += 1000;
        }

        private int length() {
            return next == null ? 1 : 1 + next.length();
        }

        private static int depthOf(int i) {
            return i == VICTIM ? -1 : 2;
        }

        /** Prints the frame that overflowed, and whether each lower item left {@code expected}. */
        private static void report(String name, int[] out, int expected, IntConsumer body) {
            try {
                Sunda.forEach(N, body);
            } catch (StackOverflowError e) {
                boolean finished = IntStream.range(0, VICTIM).allMatch(i -> out[i] == expected);
                System.out.println(name + "=" + e.getStackTrace()[0].getMethodName() + " " + finished);
            }
        }

        public static void main(String[] arguments) {
            int[] first = new int[N], second = new int[N], third = new int[N], fourth = new int[N];
            RunsAway single = new RunsAway(), ring = new RunsAway();
            ring.next = ring;
            report("pure", first, 4, i -> first[i] += pure(depthOf(i)));
            report("storing", second, 3003, i -> storing(second, i, depthOf(i)));
            report("cyclic", third, 1, i -> third[i] += (i == VICTIM ? ring : single).length());
            Sunda.forEach(N, i -> {
                fourth[i]++;
                try {
                    fourth[i] += pure(depthOf(i));
                } catch (StackOverflowError e) {
                    fourth[i] += 100;
                }
            });
            System.out.println("caught=" + fourth[VICTIM] + " " + fourth[N - 1]);
        }
    }

    @OnEveryDevice
    void endsInAStackOverflowErrorAndTheDeviceStaysUsable(Device device, @TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.runLikeThisOne(
                scratch, RunsAway.class.getName(), "-Dsunda.device=" + device, "-Dsunda.strict=true");
        assertEquals("pure true", child.fact("pure"));
        assertEquals("storing true", child.fact("storing"));
        assertEquals("length true", child.fact("cyclic"));
        assertEquals("101 5", child.fact("caught"));
    }
}
