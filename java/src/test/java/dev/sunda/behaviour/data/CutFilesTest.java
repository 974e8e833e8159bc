package dev.sunda.behaviour.data;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.ChildJvm;
import dev.sunda.OffloadException;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import java.lang.management.ManagementFactory;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** Mapped files that are cut short while launches run. Each child JVM would die of a fault that was not caught. */
@Tag("behaviour")
@Tag("every-device")
class CutFilesTest {
    /** With so many rounds in each item, the CPU is some slices into a launch before it reaches the cut. */
    private static final int LONG = 10_000;

    @OnEveryDevice
    void onlyItemsThatTouchTheCutFail(Device device, @TempDir Path scratch) throws Exception {
        assumeTrue(device.compiles(), "the JVM may report the fault on any of its threads");
        ChildJvm child = run(scratch, device, "-Dsunda.strict=true", device.isTooSlowForHeavyCases() ? 10 : LONG);
        assertEquals("true", child.fact("usedDevice"));
        Class<?> ofEndlessLoop = device.name().equals("cpu") ? InternalError.class : OffloadException.class;
        assertEquals(ofEndlessLoop.getName(), child.fact("walks"));
    }

    @OnEveryDevice
    void theJvmsOwnHandlerMayComeFirst(Device device, @TempDir Path scratch) throws Exception {
        assumeTrue(device.name().equals("cpu"), "signals reach every device in the same way");
        String chaining = Path.of(System.getProperty("java.home"), "lib", "libjsig.so").toString();
        String[] options = {"-Dsunda.device=cpu", "-Dsunda.strict=true", "-Drounds=" + LONG, "-Dfolder=" + scratch};
        ChildJvm child =
                ChildJvm.run(scratch, List.of(ChildJvm.JAR), Map.of("LD_PRELOAD", chaining), Cuts.class, options);
        assertOutcomes(child);
        assertEquals(InternalError.class.getName(), child.fact("walks"));
        assertEquals("true", child.fact("usedDevice"));
    }

    @OnEveryDevice
    void theJvmsCheckerFindsItsOwnHandler(Device device, @TempDir Path scratch) throws Exception {
        assumeTrue(device.name().equals("cpu"), "no device is given the file");
        ChildJvm child = run(scratch, device, "-Xcheck:jni", 1);
        assertEquals(InternalError.class.getName(), child.fact("walks"));
        assertTrue(child.log().toString().contains("cannot be caught under -Xcheck:jni"), child.log().toString());
        assertEquals(-1, Files.readString(scratch.resolve("stdout")).indexOf("SIGBUS"));
    }

    @OnEveryDevice
    void underAutoOnlyWhatCanBeRepeatedIsGivenAFile(Device device, @TempDir Path scratch) throws Exception {
        assumeTrue(device.name().equals("cpu"), "no device is named");
        ChildJvm child = ChildJvm.run(scratch, Unnamed.class, "-Dsunda.strict=true", "-Dfolder=" + scratch);
        assertTrue(child.fact("refusal").contains("could not be run again"), child.fact("refusal"));
    }

    private static ChildJvm run(Path scratch, Device device, String option, int rounds) throws Exception {
        String[] options = {"-Dsunda.device=" + device, option, "-Drounds=" + rounds, "-Dfolder=" + scratch};
        ChildJvm child = ChildJvm.runLikeThisOne(scratch, Cuts.class.getName(), options);
        assertOutcomes(child);
        return child;
    }

    private static void assertOutcomes(ChildJvm child) {
        for (String body : List.of("reads", "writes", "updates", "onTheJvm")) {
            assertEquals(InternalError.class.getName(), child.fact(body), body);
        }
        assertEquals("true", child.fact("readsAhead"));
    }

    /** Each loop goes on until a device has been tried. */
    static final class Unnamed {
        public static void main(String[] arguments) throws Exception {
            Path path = Path.of(System.getProperty("folder"), "numbers");
            try (FileChannel channel = FileChannel.open(path, CREATE_NEW, READ, WRITE)) {
                int[] out = new int[1 << 16];
                IntBuffer file = channel.map(MapMode.READ_WRITE, 0, 4 * out.length).asIntBuffer();
                while (Sunda.statistics().launches("cpu") == 0) {
                    Sunda.forEach(out.length, i -> out[i] = Cuts.churn(file.get(i)));
                }
                for (long before = Sunda.statistics().launches("cpu"); Sunda.statistics().launches("cpu") == before; ) {
                    Sunda.forEach(out.length, i -> out[i] += Cuts.churn(file.get(i)));
                }
            } catch (OffloadException refused) {
                System.out.println("refusal=" + refused.getMessage());
            }
        }
    }

    static final class Cuts {
        /** What is kept is whole pages of any size. */
        private static final int ITEMS = 1 << 15, KEPT = ITEMS / 2, ROUNDS = Integer.getInteger("rounds", 100);

        private static int files;
        private static volatile boolean isCut;

        public static void main(String[] arguments) throws Exception {
            int[] out = new int[ITEMS];
            fails("reads", file -> i -> out[i] = churn(file.get(i)));
            fails("writes", file -> i -> file.put(i, churn(i)));
            fails("updates", file -> i -> file.put(i, churn(file.get(i))));
            // Over zeros, this would never end, so a GPU refuses it.
            fails("walks", file -> i -> {
                int sum = churn(i);
                for (int at = i; at < i + 1; at += file.get(at)) sum++;
                out[i] = sum;
            });
            System.out.println("usedDevice=" + (launches() > 0));
            System.out.println("readsAhead=" + readsAheadHarmlessly(out));
            IntBuffer gone = cutDuring(file -> {});
            System.out.println("onTheJvm=" + failureOf(() -> out[0] = gone.get(KEPT)));
        }

        private static void fails(String name, Function<IntBuffer, IntConsumer> over) throws Exception {
            cutDuring(file -> System.out.println(name + "=" + failureOf(() -> Sunda.forEach(ITEMS, over.apply(file)))));
        }

        /** The cut falls within a group of lanes, of which only those before it read. */
        private static boolean readsAheadHarmlessly(int[] out) throws Exception {
            boolean[] isRight = {true};
            int[] wanted = new int[ITEMS], expected = new int[ITEMS];
            Arrays.fill(wanted, KEPT - 1000, KEPT - 3, 1);
            Sunda.forEach(ITEMS, i -> expected[i] = churn(i + wanted[i]));
            for (int round = 0; round < 2; round++) {
                cutDuring(file -> {
                    do {
                        Arrays.fill(out, 0);
                        Sunda.forEach(ITEMS - 3, i -> out[i] = churn(wanted[i] == 0 ? i : i + file.get(i + 3)));
                        isRight[0] &= Arrays.equals(expected, 0, ITEMS - 3, out, 0, ITEMS - 3);
                    } while (!isCut);
                });
            }
            return isRight[0];
        }

        /** Gives {@code use} a file of ones, whose second half goes once the device has been launched. */
        private static IntBuffer cutDuring(Consumer<IntBuffer> use) throws Exception {
            Path path = Path.of(System.getProperty("folder"), "numbers" + files++);
            try (FileChannel channel = FileChannel.open(path, CREATE_NEW, READ, WRITE)) {
                IntBuffer file = channel.map(MapMode.READ_WRITE, 0, 4 * ITEMS).asIntBuffer();
                for (int i = 0; i < ITEMS; i++) file.put(i, 1);
                long before = launches();
                isCut = false;
                var user = new FutureTask<>(() -> use.accept(file), null);
                new Thread(user).start();
                boolean staysOnJvm = ManagementFactory.getRuntimeMXBean().getInputArguments().contains("-Xcheck:jni");
                while (!staysOnJvm && !user.isDone() && launches() == before) Thread.yield();
                channel.truncate(4 * KEPT);
                isCut = true;
                user.get();
                return file;
            }
        }

        /** Repeats an action until it fails. The JVM throws some time after an access, so that has its own thread. */
        private static String failureOf(Runnable action) {
            Executor alone = task -> new Thread(task).start();
            Runnable repeat = () -> {
                while (true) {
                    action.run();
                    Thread.yield();
                }
            };
            return CompletableFuture.runAsync(repeat, alone)
                    .handle((none, thrown) -> thrown.getCause().getClass().getName())
                    .join();
        }

        private static long launches() {
            return Sunda.statistics().launches(System.getProperty("sunda.device"));
        }

        private static int churn(int x) {
            for (int round = 0; round < ROUNDS; round++) x = x * 31 + (x >>> 7);
            return x;
        }
    }
}
