package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.function.LongBinaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class FullHeapReductionsTest {
    static final class Program {
        public static void main(String[] args) {
            System.out.println("folded=" + Sunda.reduceLong(Integer.MAX_VALUE, 0, i -> i & 1, Long::sum));

            byte[] runs = new byte[1 << 20];
            IntToLongFunction map = i -> ++runs[i];
            LongBinaryOperator sum = Long::sum;
            Sunda.reduceLong(10_000, 0, map, sum);
            long before = Sunda.statistics().launches("jvm");
            List<byte[]> ballast = new ArrayList<>(1000);
            try {
                while (true) ballast.add(new byte[100_000]);
            } catch (OutOfMemoryError full) {
                for (int k = 0; k < 15; k++) ballast.set(k, null);
            }
            long total = Sunda.reduceLong(runs.length, 0, map, sum);
            ballast.clear();
            System.out.println("byLevels=" + total + "/" + (Sunda.statistics().launches("jvm") - before));
        }
    }

    @Test
    void aReductionNeedsNoMoreHeapThanAStream(@TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.run(scratch, Program.class, "-Dsunda.device=cpu", "-Xmx24m", "-XX:+UseSerialGC");
        assertEquals(String.valueOf(Integer.MAX_VALUE / 2), child.fact("folded"));
        assertEquals((1 << 20) + 10_000 + "/1", child.fact("byLevels"));
    }
}
