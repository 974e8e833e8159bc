package dev.sunda.auto;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.ChildJvm;
import dev.sunda.Sunda;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class FullHeapTest {
    /** A few items of each launch add to a cache, until one finds the heap full. */
    static final class Program {
        private static final int ITEMS = 100_000, SPACING = 2000;
        private static final long[][] CACHE = new long[ITEMS][];
        private static final boolean[] IS_WANTED = new boolean[ITEMS], IS_CACHED = new boolean[ITEMS];
        private static byte[] ballast = new byte[4 << 20];

        public static void main(String[] arguments) {
            int[] out = new int[ITEMS];
            IntConsumer body = i -> {
                out[i] = Programs.churn(i, 100);
                try {
                    if (IS_WANTED[i]) {
                        CACHE[i] = new long[1000];
                        IS_CACHED[i] = true;
                    }
                } catch (OutOfMemoryError full) {
                    ballast = null;
                    Arrays.fill(IS_WANTED, false);
                }
            };
            for (int round = 0; ballast != null; round += Sunda.statistics().launches("cpu") > 50 ? 1 : 0) {
                for (int i = 0; i < ITEMS; i++) IS_WANTED[i] = i % SPACING == round;
                Sunda.forEach(ITEMS, body);
            }
            int lost = 0;
            for (int i = 0; i < ITEMS; i++) {
                if (IS_CACHED[i] && CACHE[i] == null) lost++;
                CACHE[i] = null;
            }
            Programs.print("lost", lost);
        }
    }

    /** Again and again, another thread takes all of the heap but Sunda's reserve, while items store new objects. */
    static final class FilledByAnother {
        private static final int ITEMS = 200_000, SPACING = 100, FILLS = 6, RESERVE_BYTES = 4 << 20;
        private static final long[][] CACHE = new long[ITEMS][];
        private static final boolean[] IS_CACHED = new boolean[ITEMS];
        private static volatile Object[] ballast;

        public static void main(String[] arguments) throws Exception {
            int[] out = new int[ITEMS];
            IntConsumer body = i -> {
                out[i] = Programs.churn(i, 2000);
                if (i % SPACING == 0) {
                    CACHE[i] = new long[100];
                    IS_CACHED[i] = true;
                }
            };
            Sunda.devices();
            long room = fill(Long.MAX_VALUE) - RESERVE_BYTES;
            ballast = null;
            System.gc();
            int lost = 0;
            for (int fill = 0; fill < FILLS; fill++) {
                long launches = Sunda.statistics().launches("cpu");
                Programs.launchUntil(() -> Sunda.statistics().launches("cpu") > launches + 1,
                        () -> Sunda.forEach(ITEMS, body));
                Arrays.fill(CACHE, null);
                Arrays.fill(IS_CACHED, false);
                Thread filler = new Thread(() -> fill(room));
                filler.start();
                try {
                    Sunda.forEach(ITEMS, body);
                } catch (OutOfMemoryError full) {
                    // Items may have failed in their own `new`.
                }
                filler.join();
                ballast = null;
                for (int i = 0; i < ITEMS; i++) lost += IS_CACHED[i] && CACHE[i] == null ? 1 : 0;
                System.gc();
            }
            Programs.print("lost", lost);
        }

        private static long fill(long most) {
            LockSupport.parkNanos(3_000_000);
            long taken = 0;
            for (int bytes = 32 << 20; bytes > 1000; bytes /= 2) {
                try {
                    for (; taken + bytes <= most; taken += bytes) ballast = new Object[] {new byte[bytes], ballast};
                } catch (OutOfMemoryError full) {
                    // A smaller array may still fit.
                }
            }
            return taken;
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"-XX:+UseSerialGC", "-XX:+UseG1GC"})
    void noStoreIsLostWhenAnotherThreadFillsTheHeap(String collector, @TempDir Path scratch) throws Exception {
        assertEquals("0", ChildJvm.run(scratch, FilledByAnother.class, "-Xmx48m", "-Xms48m", collector).fact("lost"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"-XX:+UseSerialGC", "-XX:+UseG1GC"})
    void anItemCatchesItsOwnOutOfMemoryError(String collector, @TempDir Path scratch) throws Exception {
        assertEquals("0", ChildJvm.run(scratch, Program.class, "-Xmx48m", collector).fact("lost"));
    }
}
