package dev.sunda.auto;

import dev.sunda.IntToFloatFunction;
import dev.sunda.OffloadException;
import dev.sunda.Statistics;
import dev.sunda.Sunda;
import java.io.File;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Programs that leave the device to Sunda. They run until something has happened, and not for a set time. */
final class Programs {
    static void print(String key, Object value) {
        System.out.println(key + "=" + value);
    }

    static int churn(int seed, int rounds) {
        for (int round = 0; round < rounds; round++) {
            seed = seed * 1_664_525 + (seed >>> 13) + 1;
        }
        return seed;
    }

    static boolean isCompilerRunning() {
        return Thread.getAllStackTraces().keySet().stream().anyMatch(it -> it.getName().equals("sunda-compiler"));
    }

    static void launchUntil(BooleanSupplier isDone, Runnable launch) {
        do {
            launch.run();
        } while (!isDone.getAsBoolean());
    }

    static void awaitCompiler() {
        launchUntil(() -> !isCompilerRunning(), () -> LockSupport.parkNanos(1_000_000));
    }

    static boolean hasRunOn(String device) {
        return Sunda.statistics().launches(device) > 0;
    }

    static final class EarnsItsKernel {
        public static void main(String[] arguments) {
            int[] runs = new int[10_000], out = new int[runs.length];
            int launches = 0;
            for (; Sunda.statistics().launches("cpu") < 20; launches++) {
                Sunda.forEach(runs.length, i -> out[i] = churn(i, 20) + runs[i]++);
            }
            print("isEachOnce", Arrays.equals(runs, filled(runs.length, launches)));
            print("isRight", out[77] == churn(77, 20) + launches - 1);
            print("ranOnJvm", hasRunOn("jvm"));
        }
    }

    /** Its launch would take the JVM many seconds. Two late items throw. */
    static final class MovesMidway {
        private static final int ITEMS = 10_000_000, LOWEST = ITEMS / 10 * 9;

        public static void main(String[] arguments) {
            byte[] runs = new byte[ITEMS];
            int[] out = new int[ITEMS];
            try {
                Sunda.forEach(ITEMS, i -> {
                    runs[i]++;
                    out[i == LOWEST || i == LOWEST + 100_000 ? -i : i] = churn(i, 500);
                });
            } catch (ArrayIndexOutOfBoundsException thrown) {
                print("isLowest", thrown.getMessage().contains("Index " + -LOWEST + " "));
            }
            print("isEachOnce", IntStream.rangeClosed(0, LOWEST).allMatch(i -> runs[i] == 1));
            print("isRight", IntStream.range(0, LOWEST / 1000).allMatch(i -> out[1000 * i] == churn(1000 * i, 500)));
            Statistics counts = Sunda.statistics();
            print("ranOnBoth", counts.items("jvm") > 0 && counts.items("cpu") > 0);
        }
    }

    static final class ReducesMidway {
        public static void main(String[] arguments) {
            IntToFloatFunction term = i -> churn(i, 500);
            float moved = Sunda.reduceFloat(10_000_001, 0, term, Float::sum);
            print("ranOnBoth", hasRunOn("jvm") && hasRunOn("cpu"));
            System.setProperty("sunda.device", "cpu");
            print("isRight", moved == Sunda.reduceFloat(10_000_001, 0, term, Float::sum));
        }
    }

    static final class DoesNotCompile {
        public static void main(String[] arguments) {
            String[] out = new String[10_000];
            Runnable launch = () -> Sunda.forEach(out.length, i -> out[i] = "item ".intern() + i);
            try {
                launchUntil(() -> !Sunda.statistics().compileTime().isZero(), launch);
                awaitCompiler();
                IntStream.range(0, 100).forEach(again -> launch.run());
            } catch (OffloadException refusal) {
                print("refusal", refusal.getMessage());
            }
            print("last", out[out.length - 1]);
        }
    }

    static final class FromAnInitializer {
        private static final int[] TABLE = new int[100_000];
        private static final String[] NAMES = new String[100_000];

        static {
            launchUntil(() -> hasRunOn("cpu"), () -> Sunda.forEach(TABLE.length, i -> TABLE[i] = churn(i, 20)));
            Sunda.forEach(NAMES.length, i -> NAMES[i] = "item ".intern() + i);
            print("sum", Sunda.reduceLong(TABLE.length, 0, i -> NAMES[i].length() > 0 ? 1 : 0, Long::sum));
        }

        public static void main(String[] arguments) {
            print("isRight", TABLE[77] == churn(77, 20));
        }
    }

    /** Its launches are deeper than a Throwable's trace goes, and one of them does not compile. */
    static final class DeepInAnInitializer {
        private static final String[] NAMES = new String[100_000];
        private static final double[] ROOTS = new double[1 << 20];

        static {
            fill(1100);
        }

        private static void fill(int depth) {
            if (depth > 0) {
                fill(depth - 1);
                return;
            }
            Sunda.forEach(ROOTS.length, i -> ROOTS[i] = Math.sqrt(i));
            Sunda.forEach(NAMES.length, i -> NAMES[i] = "item ".intern() + i);
        }

        public static void main(String[] arguments) {
            print("isRight", ROOTS[4] == 2 && NAMES[99_999].equals("item 99999"));
        }
    }

    private static void launchUntilCompiled(Runnable launch) {
        launchUntil(() -> isCompilerRunning() || Sunda.statistics().compileTime().toNanos() > 0, launch);
        awaitCompiler();
    }

    /** Its map takes most of a heap of 100 MB. */
    static final class FillsTheHeap {
        public static void main(String[] arguments) {
            Map<Integer, Integer> map = new HashMap<>();
            for (int key = 0; key < 900_000; key++) map.put(7 * key, key);
            int[] out = new int[10_000];
            launchUntilCompiled(() -> Sunda.forEach(out.length, i -> out[i] = map.get(77 * i)));
            print("isRight", out[9_999] == 11 * 9_999);
        }
    }

    /** Its rows take 48 MB, before and after each launch. */
    static final class ReplacesItsRows {
        public static void main(String[] arguments) {
            double[][] rows = new double[6000][1000];
            int[] launches = {0};
            Runnable launch = () -> {
                Sunda.forEach(rows.length, i -> {
                    double[] old = rows[i], row = rows[i] = new double[old.length];
                    for (int k = 0; k < row.length; k++) row[k] = old[k] + 1;
                });
                launches[0]++;
            };
            launchUntilCompiled(launch);
            IntStream.range(0, 10).forEach(more -> launch.run());
            print("isRight", rows[77][5] == launches[0]);
        }
    }

    static final class UntilItsCompilerEnds {
        public static void main(String[] arguments) {
            int[] out = new int[100_000];
            launchUntilCompiled(() -> Sunda.forEach(out.length, i -> out[i] = churn(i, 20)));
            print("kernels", Sunda.statistics().kernelsCompiled());
        }
    }

    /** Exits as soon as the library's copy is being written. */
    static final class ExitsWhileLoading {
        public static void main(String[] arguments) {
            File temporary = new File(System.getProperty("java.io.tmpdir"));
            int[] out = new int[100_000];
            launchUntil(Programs::isCompilerRunning, () -> Sunda.forEach(out.length, i -> out[i] = churn(i, 20)));
            launchUntil(() -> holdsAFile(temporary) || !isCompilerRunning(), Thread::yield);
        }

        private static boolean holdsAFile(File temporary) {
            return Stream.of(temporary.listFiles()).map(File::list).anyMatch(it -> it != null && it.length > 0);
        }
    }

    static final class DropsItsArrays {
        public static void main(String[] arguments) {
            WeakReference<int[]> array = earnKernel();
            awaitCompiler();
            System.gc();
            print("isCollected", array.refersTo(null));
        }

        private static WeakReference<int[]> earnKernel() {
            int[] out = new int[100_000];
            Runnable launch = () -> Sunda.forEach(out.length, i -> out[i] = churn(i, 20));
            launchUntil(() -> Sunda.statistics().kernelsCompiled() > 0, launch);
            return new WeakReference<>(out);
        }
    }

    /** Launches so long that trials are made, and cut short, within them. The second body is slow on a device. */
    static final class ChangesRoute {
        private static final int ITEMS = 1_000_000, LAUNCHES = 12;

        public static void main(String[] arguments) {
            int[] runs = new int[ITEMS], out = new int[ITEMS];
            int[][] rows = new int[ITEMS][2];
            print("isEachOnce", runsEachOnce(runs, i -> out[i] = churn(runs[i]++, 40)));
            print("isEachRowOnce", runsEachOnce(runs, i -> rows[i][0] += churn(runs[i]++, 8)));
        }

        private static boolean runsEachOnce(int[] runs, IntConsumer body) {
            long kernels = Sunda.statistics().kernelsCompiled();
            launchUntil(() -> Sunda.statistics().kernelsCompiled() > kernels, () -> Sunda.forEach(10_000, body));
            awaitCompiler();
            Arrays.fill(runs, 0);
            IntStream.range(0, LAUNCHES).forEach(launch -> Sunda.forEach(ITEMS, body));
            return Arrays.equals(runs, filled(ITEMS, LAUNCHES));
        }
    }

    static int[] filled(int length, int value) {
        int[] array = new int[length];
        Arrays.fill(array, value);
        return array;
    }

    private Programs() {}
}
