package dev.sunda.cuda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.ChildJvm;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Simulator;
import dev.sunda.internal.auto.ChosenByAuto;
import dev.sunda.internal.device.Cuda;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.opentest4j.AssertionFailedError;

/** If a card that {@code auto} chose fails or runs out of time, the host finishes, and each store is made once. */
@Tag("ptx-only")
class TakeoverTest {
    private static final String SIMULATOR =
            "-Dsunda.test.cuda.simulator=" + System.getProperty("sunda.test.cuda.simulator");

    @TempDir
    Path scratch;

    private Simulated run(Class<?> program, String watchdog) throws Exception {
        List<Path> jars = List.of(
                ChildJvm.JAR, ChildJvm.jarOf(Assertions.class), ChildJvm.jarOf(AssertionFailedError.class));
        Map<String, String> environment = Map.of("SUNDA_LOG", "error", "SUNDA_SIM_WATCHDOG", watchdog);
        return Simulated.run(scratch, jars, program, environment, SIMULATOR);
    }

    static final class EachCallFails {
        private static final int ITEMS = 2000;

        /** The marks of a long array come back apart from its elements. */
        private static final int LONG = 100_000;

        public static void main(String[] arguments) {
            Cuda.DRIVER.open(0);
            int[] table = {1, 2, 3};
            failEachCall("exact", ITEMS, out -> i -> out[i] += i + sum(table));
            failEachCall("marked", ITEMS + LONG, out -> i -> {
                out[i] += sum(table);
                if (i % 3 == 0) out[ITEMS + i * 7919 % LONG]++;
            });
            failEachCall("catching", ITEMS, out -> i -> {
                out[i] += sum(table);
                try {
                    out[i] += 100 / (i - 900);
                } catch (ArithmeticException zero) {
                    out[i] -= 7;
                }
            });
        }

        private static int sum(int[] table) {
            int sum = 0;
            for (int entry : table) sum += entry;
            return sum;
        }

        private static void failEachCall(String name, int length, Function<int[], IntConsumer> body) {
            int[] expected = new int[length];
            IntStream.range(0, ITEMS).forEach(body.apply(expected));
            Cards.launchUntilTaken(ITEMS, body.apply(new int[length]));
            long before = Sunda.statistics().items("ptx"), wrong = 0, failures = 0;
            do {
                int[] actual = new int[length];
                Simulator.watch(++failures);
                ChosenByAuto.forEach(ITEMS, body.apply(actual));
                wrong += Arrays.equals(expected, actual) ? 0 : 1;
            } while (Simulator.failedCall() != null);
            Simulator.watch(0);
            System.out.println(name + ".wrong=" + wrong);
            System.out.println(name + ".takeovers=" + (failures - (Sunda.statistics().items("ptx") - before) / ITEMS));
        }
    }

    /** Under a watchdog, kernels with loops start small. So some chunks are back before others are queued. */
    @Test
    void eachCallOfTheDriverFailsInTurn() throws Exception {
        Simulated run = run(EachCallFails.class, "1000000");
        for (String launch : List.of("exact", "marked", "catching")) {
            assertEquals("0", run.fact(launch + ".wrong"), launch);
            assertTrue(Integer.parseInt(run.fact(launch + ".takeovers")) >= 20, launch);
        }
        assertEquals(List.of(), run.violations());
    }

    /** A launch for which the simulator would need many seconds. */
    static final class LongLaunch {
        static final int ITEMS = 1 << 22, ROUNDS = 100;

        static IntConsumer counting(byte[] counts) {
            return i -> {
                int odd = 2 * i + 1;
                for (int round = 0; round < ROUNDS; round++) odd = odd * odd + 2 * (odd >>> 9);
                counts[i] += (byte) (odd & 1);
            };
        }

        /** It leaves one item counted for the card. */
        static byte[] prepare() {
            Cuda.DRIVER.open(0);
            Cards.launchUntilTaken(1, counting(new byte[ITEMS]));
            return new byte[ITEMS];
        }

        static void report(byte[] counts) {
            System.out.println("wrong=" + IntStream.range(0, ITEMS).filter(i -> counts[i] != 1).count());
            System.out.println("onCard=" + (Sunda.statistics().items("ptx") - 1));
        }
    }

    static final class DestroysAmidALaunch {
        private static long kernels() {
            return Simulator.report().lines().filter(line -> line.startsWith("launches "))
                    .mapToLong(line -> Long.parseLong(line.split(" ")[1])).sum();
        }

        public static void main(String[] arguments) throws Exception {
            byte[] counts = LongLaunch.prepare();
            long before = kernels();
            Thread launcher = new Thread(() -> ChosenByAuto.forEach(counts.length, LongLaunch.counting(counts)));
            launcher.start();
            while (kernels() < before + 6 && launcher.isAlive()) Thread.sleep(5);
            Cuda.DRIVER.shutDown();
            launcher.join();
            LongLaunch.report(counts);
            System.out.println("kernels=" + (kernels() - before));
        }
    }

    @Test
    void teardownInterruptsALaunch() throws Exception {
        Simulated run = run(DestroysAmidALaunch.class, "");
        assertEquals("0", run.fact("wrong"));
        assertTrue(Integer.parseInt(run.fact("kernels")) >= 6);
        assertEquals("0", run.fact("onCard"));
    }

    static final class RunsOutOfTime {
        public static void main(String[] arguments) {
            byte[] counts = LongLaunch.prepare();
            ChosenByAuto.forEachWithin(100_000_000, counts.length, LongLaunch.counting(counts));
            LongLaunch.report(counts);
        }
    }

    @Test
    void aTrialLeavesTheRestOfItsItemsAtItsDeadline() throws Exception {
        Simulated run = run(RunsOutOfTime.class, "").assertClean();
        assertEquals("0", run.fact("wrong"));
        assertTrue(Integer.parseInt(run.fact("onCard")) < LongLaunch.ITEMS, run.fact("onCard"));
    }
}
