package dev.sunda.internal.heap;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import dev.sunda.ChildJvm;
import dev.sunda.OffloadException;
import dev.sunda.Sunda;
import dev.sunda.internal.auto.ChosenByAuto;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FullJavaHeapTest {
    private static final int ROWS = 80_000;

    /** Its rows are short enough to be copied, and fill two thirds of the heap. */
    public static final class Program {
        public static void main(String[] arguments) {
            long[][] rows = new long[ROWS][PrimitiveElements.SHORT_BYTES / Long.BYTES];
            System.setProperty("sunda.strict", "true");
            try {
                increment(rows);
            } catch (OffloadException refusal) {
                System.out.println("refusal=" + refusal.getMessage());
            }
            System.setProperty("sunda.strict", "false");
            increment(rows);
            increment(Arrays.copyOf(rows, 10));
            System.out.println("sum=" + Arrays.stream(rows).mapToLong(row -> row[1]).sum());
            System.out.println("onDevice=" + Sunda.statistics().items("cpu"));
        }

        private static void increment(long[][] rows) {
            Sunda.forEach(rows, row -> row[1]++);
        }
    }

    /** A copy of its rows fits into a quarter of the free heap. Each launch leaves its arrays for the next. */
    public static final class Modest {
        public static void main(String[] arguments) {
            long[][] rows = new long[ROWS / 16][PrimitiveElements.SHORT_BYTES / Long.BYTES];
            Sunda.forEach(1, i -> {});
            for (int launch = 0; launch < 5; launch++) {
                long before = Sunda.statistics().items("cpu");
                ChosenByAuto.forEach(rows.length, i -> rows[i][1]++);
                System.out.println("byDefault" + launch + "=" + (Sunda.statistics().items("cpu") - before));
                Program.increment(rows);
            }
        }
    }

    @Test
    void byDefaultACopyLeavesNearlyAllOfTheFreeHeap(@TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.runLikeThisOne(scratch, Modest.class.getName(), "-Xmx32m", "-Xms32m",
                "-XX:+UseG1GC", "-Dsunda.device=cpu", "-Dsunda.objects=copy");
        assertEquals(Collections.nCopies(5, "0"), List.copyOf(child.facts().values()));
    }

    /** Measures what launches allocate in a heap that is nearly empty, over few rows and over 40 MB of them. */
    public static final class Roomy {
        public static void main(String[] arguments) {
            ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            Sunda.forEach(1, i -> {});
            for (int count : new int[] {ROWS / 100, ROWS}) {
                long[][] rows = new long[count][PrimitiveElements.SHORT_BYTES / Long.BYTES];
                long items = Sunda.statistics().items("cpu"), bytes = threads.getCurrentThreadAllocatedBytes();
                ChosenByAuto.forEach(count, i -> rows[i][1]++);
                System.out.println("megabytes=" + (threads.getCurrentThreadAllocatedBytes() - bytes >> 20));
                System.out.println("onDevice" + count + "=" + (Sunda.statistics().items("cpu") - items));
                System.out.println("sum=" + Arrays.stream(rows).mapToLong(row -> row[1]).sum());
            }
        }
    }

    @Test
    void byDefaultACopyIsSmallHoweverMuchIsFree(@TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.runLikeThisOne(
                scratch, Roomy.class.getName(), "-Xmx2g", "-Dsunda.device=cpu", "-Dsunda.objects=copy");
        assertEquals(List.of("" + ROWS / 100, "0", "" + ROWS),
                List.of(child.fact("onDevice" + ROWS / 100), child.fact("onDevice" + ROWS), child.fact("sum")));
        assertTrue(Integer.parseInt(child.fact("megabytes")) < 10, child.facts()::toString);
        assertTrue(child.log().toString().contains("needs over 4 MB of the Java heap"), child.log()::toString);
    }

    @Test
    void objectsWithNoRoomForTheirCopyGoToTheJvmAndLaterLaunchesDoNot(@TempDir Path scratch) throws Exception {
        ChildJvm child = fillTheHeap(scratch, "copy");
        String refusal = child.facts().getProperty("refusal");
        assertTrue(refusal.contains("the Java heap has no room"), refusal);
        assertEquals(ROWS + 10 + "", child.facts().getProperty("sum"));
        assertEquals("10", child.facts().getProperty("onDevice"));
    }

    @Test
    void inPlaceTheyNeedNoRoom(@TempDir Path scratch) throws Exception {
        String total = 2 * ROWS + 10 + "";
        assertEquals(Map.of("sum", total, "onDevice", total), fillTheHeap(scratch, "auto").facts());
    }

    private static ChildJvm fillTheHeap(Path scratch, String objects) throws Exception {
        return ChildJvm.runLikeThisOne(scratch, Program.class.getName(), "-Xmx64m", "-XX:+UseG1GC",
                "-Dsunda.device=cpu", "-Dsunda.objects=" + objects);
    }
}
