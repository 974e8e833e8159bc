package dev.sunda.cuda;

import static dev.sunda.cuda.Simulated.assertContains;
import static dev.sunda.ptx.ThreadDimension.X;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.OffloadException;
import dev.sunda.Sunda;
import dev.sunda.internal.auto.ChosenByAuto;
import dev.sunda.internal.device.Cuda;
import dev.sunda.ptx.ParallelOver;
import dev.sunda.ptx.PtxBackend;
import dev.sunda.ptx.Warp;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A card that drives a display. The simulator's watchdog counts the rounds of a kernel's loops, and not its time. */
@Tag("ptx-only")
class WatchdogTest {
    /** The first kernels on the simulator have a warp for each of four multiprocessors. */
    private static final int FIRST_ITEMS = 128, ROUNDS = 1000;

    /** Room for one and a half such kernels. */
    private static final Map<String, String> WATCHED = Map.of("SUNDA_SIM_WATCHDOG", "" + FIRST_ITEMS * ROUNDS * 3 / 2);

    @TempDir
    Path scratch;

    static final class Loops {
        /** No compiler can count these rounds ahead, or join them. */
        static int steps(int rounds) {
            int steps = 0;
            for (float left = rounds; left > 0; left--) steps++;
            return steps;
        }

        static void stepAll(@ParallelOver(dimension = X) int[] rounds, @Warp(dimension = X) int i) {
            rounds[i] = steps(rounds[i]) + 1;
        }

        static int[] filled(int length, int value) {
            return IntStream.range(0, length).map(i -> value).toArray();
        }

        static void print(String name, int[] values) {
            System.out.println(name + "=" + IntStream.of(values).distinct().boxed().toList());
        }
    }

    /** The cheap launches must not make the dear ones bold. */
    static final class Named {
        public static void main(String[] arguments) throws Exception {
            Method method = Loops.class.getDeclaredMethod("stepAll", int[].class, int.class);
            var mapped = PtxBackend.instance().installKernel(PtxBackend.instance().compileKernel(method, true));
            for (int rounds : new int[] {1, ROUNDS}) {
                int[] copied = Loops.filled(rounds == 1 ? 50_000 : 2 * FIRST_ITEMS, rounds), inPlace = copied.clone();
                Sunda.forEach(copied.length, i -> Loops.stepAll(copied, i));
                mapped.executeVarargs((Object) inPlace);
                Loops.print("copied" + rounds, copied);
                Loops.print("mapped" + rounds, inPlace);
            }
            try {
                int[] one = {2 * FIRST_ITEMS * ROUNDS};
                Sunda.forEach(1, i -> Loops.stepAll(one, i));
            } catch (OffloadException failure) {
                System.out.println("failure=" + failure.getMessage());
            }
        }
    }

    @Test
    void eachLaunchStartsWithSmallKernelsAndOnlyOneLongItemTimesOut() throws Exception {
        Simulated run = Simulated.run(scratch, Named.class, WATCHED);
        for (String path : List.of("copied", "mapped")) {
            assertEquals("[2]", run.fact(path + 1));
            assertEquals("[1001]", run.fact(path + ROUNDS));
        }
        assertContains("CUDA_ERROR_LAUNCH_TIMEOUT", run.fact("failure"));
    }

    static final class Chosen {
        private static IntConsumer counted(int[] out, int[] table, int rounds) {
            return i -> {
                for (int round = 1; round <= rounds / 2; round++) {
                    for (int entry : table) out[i] += entry;
                }
            };
        }

        public static void main(String[] arguments) {
            Cuda.DRIVER.open(0);
            int[] table = {1, 2}, brief = new int[4], many = new int[4], open = Loops.filled(4, 1_000_000);
            Cards.launchUntilTaken(4, counted(brief, table, 20));
            long before = Sunda.statistics().launches("ptx");
            ChosenByAuto.forEach(4, counted(many, table, 4_000_000));
            ChosenByAuto.forEach(4, i -> Loops.stepAll(open, i));
            System.out.println("longOnCard=" + (Sunda.statistics().launches("ptx") - before));
            Loops.print("many", many);
            Loops.print("open", open);
            Cards.launchUntilTaken(4, counted(brief, table, 20));
        }
    }

    @Test
    void autoGivesTheCardOnlyItemsThatAreKnownToBeShort() throws Exception {
        Simulated run = Simulated.run(scratch, Chosen.class, WATCHED).assertClean();
        assertEquals("0", run.fact("longOnCard"));
        assertEquals("[6000000]", run.fact("many"));
        assertEquals("[1000001]", run.fact("open"));
        assertEquals(List.of(), run.jvm().log());
    }
}
