import static dev.sunda.bench.OffHeapTimes.row;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;

import dev.sunda.bench.OffHeapTimes;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;

/** The kernel of {@link OffHeapTimes} over segments. It needs JDK 22, and so is run from its source. */
public final class SegmentTimes {
    public static void main(String[] args) throws IOException {
        for (int count : OffHeapTimes.COUNTS) {
            OffHeapTimes.begin(count);
            try (Arena arena = Arena.ofShared()) {
                measure(count, arena);
            }
        }
    }

    private static void measure(int count, Arena arena) throws IOException {
        MemorySegment x = arena.allocate(JAVA_FLOAT, count), y = arena.allocate(JAVA_FLOAT, count);
        float a = count;
        row("by index", count, i -> y.setAtIndex(JAVA_FLOAT, i, a * x.getAtIndex(JAVA_FLOAT, i)));
        row("by offset", count, i -> y.set(JAVA_FLOAT, 4L * i, a * x.get(JAVA_FLOAT, 4L * i)));
        for (long gibibytes : new long[] {3, 20}) {
            long base = gibibytes << 30;
            MemorySegment large = sparse(base + 4L * count, arena);
            row("from an offset of " + gibibytes + " GiB", count,
                    i -> y.set(JAVA_FLOAT, 4L * i, a * large.get(JAVA_FLOAT, base + 4L * i)));
        }
    }

    private static MemorySegment sparse(long bytes, Arena arena) throws IOException {
        try (FileChannel file = FileChannel.open(Files.createTempFile("sunda", ".sparse"),
                StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            return file.map(FileChannel.MapMode.READ_WRITE, 0, bytes, arena);
        }
    }
}
