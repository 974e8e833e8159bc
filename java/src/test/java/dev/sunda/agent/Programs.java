package dev.sunda.agent;

import dev.sunda.Statistics;
import dev.sunda.Sunda;
import java.lang.reflect.InaccessibleObjectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** What the agent's child JVMs run. */
final class Programs {
    static final class Known {
        public static void main(String[] arguments) {
            Trial.report(KnownStreams.all());
        }
    }

    static final class Staged {
        public static void main(String[] arguments) {
            Trial.report(StagedStreams.all());
        }
    }

    static final class Others {
        public static void main(String[] arguments) {
            Trial.report(OtherStreams.all("copy".equals(System.getProperty("sunda.objects"))));
        }
    }

    static final class Few {
        public static void main(String[] arguments) {
            Trial.report(KnownStreams.few());
        }
    }

    static final class Ordered {
        public static void main(String[] arguments) {
            OrderedStreams.all().forEach(trial -> System.out.println(trial.name() + "=" + trial.outcome()));
        }
    }

    /** It prints the sums that it has seen, once {@code auto} has tried the CPU device a few times. */
    static final class SumsOnEachRoute {
        static final int ITEMS = 1 << 18;

        public static void main(String[] arguments) {
            payForSunda();
            Set<Double> sums = new HashSet<>();
            while (Sunda.statistics().launches("cpu") < 2) sums.add(OrderedStreams.spikes(ITEMS));
            System.out.println("sums=" + sums);
        }
    }

    /** Many threads that sleep in a stream take its time without the machine's. */
    static void payForSunda() {
        int threads = 64;
        StagedStreams.inPool(threads, () -> IntStream.range(0, 4 * threads).parallel()
                .collect(Object::new, (nothing, i) -> LockSupport.parkNanos(20_000_000), (left, right) -> {}));
    }

    static final class Squares {
        static final String SUM = "332833500";

        public static void main(String[] arguments) throws Exception {
            int[] squares = new int[1000];
            for (int round = 0; round < 2; round++) {
                IntStream.range(0, squares.length).parallel().forEach(i -> squares[i] = i * i);
            }
            System.out.println("sum=" + IntStream.of(squares).sum());
            System.out.println("cpuLaunches=" + Sunda.statistics().launches("cpu"));
            System.out.println("jvmLaunches=" + Sunda.statistics().launches("jvm"));
            System.out.println("module=" + Sunda.class.getModule().getName());
            System.out.println("isOpen=" + canOpenStreams());
            System.out.println("hasLibrary=" + Files.readString(Path.of("/proc/self/maps")).contains("libsunda"));
        }

        private static boolean canOpenStreams() throws Exception {
            try {
                Class.forName("java.util.stream.AbstractPipeline").getDeclaredField("depth").setAccessible(true);
                return true;
            } catch (InaccessibleObjectException closed) {
                return false;
            }
        }
    }

    /** It ends only once {@code auto} has tried the CPU device. */
    static final class UntilCompiled {
        public static void main(String[] arguments) {
            payForSunda();
            int[] out = new int[1 << 16];
            int rounds = 0;
            for (; Sunda.statistics().launches("cpu") == 0; rounds++) {
                IntStream.range(0, out.length).parallel().forEach(i -> out[i] += i);
            }
            int expected = rounds;
            System.out.println("isRight=" + IntStream.range(0, out.length).allMatch(i -> out[i] == expected * i));
        }
    }

    /** One stream, whose items are slow until it has been compiled. It prints how many did not run once. */
    static final class OneLongStream {
        private static final int ITEMS = 1 << 20;

        public static void main(String[] arguments) {
            int[] visits = new int[ITEMS], hashes = new int[ITEMS], rounds = {1 << 15};
            Thread watcher = new Thread(() -> {
                while (Sunda.statistics().kernelsCompiled() == 0) LockSupport.parkNanos(1_000_000);
                rounds[0] = 1 << 10;
            });
            watcher.setDaemon(true);
            watcher.start();
            IntStream.range(0, ITEMS).parallel().forEach(i -> {
                visits[i]++;
                for (int k = rounds[0]; k > 0; k--) hashes[i] = hashes[i] * 31 ^ k;
            });
            System.out.println("wrong=" + IntStream.of(visits).filter(times -> times != 1).count());
            System.out.println("hasMoved=" + (Sunda.statistics().items("cpu") > 0));
        }
    }

    /** Rounds of a stream that a device gains on, until it has kept one for a while or {@code rounds} have run. */
    static final class Gainful {
        public static void main(String[] arguments) {
            if (Boolean.getBoolean("pays")) payForSunda();
            int rounds = Integer.getInteger("rounds", Integer.MAX_VALUE);
            Set<Integer> results = new HashSet<>();
            for (int round = 0; round < rounds && Sunda.statistics().items("cpu") < 500_000; round++) {
                results.add(Arrays.hashCode(IntStream.range(0, 5000).parallel().map(Gainful::mix).toArray()));
                LockSupport.parkNanos(Integer.getInteger("pause", 0));
            }
            System.out.println("results=" + results);
            System.out.println("kernels=" + Sunda.statistics().kernelsCompiled());
        }

        private static int mix(int value) {
            for (int k = 0; k < 400; k++) value = (value ^ value >>> 7) * 31 + k;
            return value;
        }
    }

    /** One long stream, whose first item cannot end before its last has. */
    static final class OneLongWait {
        public static void main(String[] arguments) {
            CountDownLatch last = new CountDownLatch(1);
            IntStream.range(0, 256).parallel().forEach(i -> {
                LockSupport.parkNanos(5_000_000);
                if (i == 255) last.countDown();
                while (i == 0 && last.getCount() > 0) Thread.yield();
            });
            Statistics counts = Sunda.statistics();
            System.out.println("launches=" + (counts.launches("cpu") + counts.launches("jvm")));
        }
    }

    private Programs() {}
}
