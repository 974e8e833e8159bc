package dev.sunda.auto;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.ChildJvm;
import dev.sunda.Sunda;
import java.nio.file.Path;
import java.util.Arrays;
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

    @ParameterizedTest
    @ValueSource(strings = {"-XX:+UseSerialGC", "-XX:+UseG1GC"})
    void anItemCatchesItsOwnOutOfMemoryError(String collector, @TempDir Path scratch) throws Exception {
        assertEquals("0", ChildJvm.run(scratch, Program.class, "-Xmx48m", collector).fact("lost"));
    }
}
