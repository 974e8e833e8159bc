package dev.sunda.internal.heap;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.ChildJvm;
import dev.sunda.OffloadException;
import dev.sunda.Sunda;
import java.nio.file.Path;
import java.util.Arrays;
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

    @Test
    void objectsWithNoRoomForTheirCopyGoToTheJvmAndLaterLaunchesDoNot(@TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.runLikeThisOne(
                scratch, Program.class.getName(), "-Xmx64m", "-XX:+UseG1GC", "-Dsunda.device=cpu");
        String refusal = child.facts().getProperty("refusal");
        assertTrue(refusal.contains("the Java heap has no room"), refusal);
        assertEquals(ROWS + 10 + "", child.facts().getProperty("sum"));
        assertEquals("10", child.facts().getProperty("onDevice"));
    }
}
