import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.*;
import java.lang.foreign.*;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Memory that is closed, confined, or closed while a launch uses it. */
class Arenas {
    static final int ITEMS = 203;
    /** So large that closing it unmaps it. */
    static final int LARGE = 64 << 20;

    static Case closedSegment() {
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(LARGE, 4);
        arena.close();
        return storesThenReads(segment);
    }

    static Case anotherThreadsSegment() {
        return storesThenReads(CompletableFuture.supplyAsync(
                () -> Arena.ofConfined().allocate(4 * ITEMS, 4), task -> new Thread(task).start()).join());
    }

    private static Case storesThenReads(MemorySegment segment) {
        int[] out = new int[ITEMS];
        return Case.throwing(ITEMS, i -> {
            out[i] = i;
            if (i > 40) out[i] += segment.getAtIndex(JAVA_INT, i);
        }, out);
    }

    static Case closedBuffer() {
        Arena arena = Arena.ofShared();
        IntBuffer buffer = arena.allocate(LARGE, 4).asByteBuffer().asIntBuffer();
        arena.close();
        return Case.throwing(ITEMS, i -> buffer.put(i, i));
    }

    static void theOwnerMayLaunchAndThenClose(Device device) {
        // The JVM's threads are not the owner.
        if (!device.compiles()) return;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment segment = arena.allocate(JAVA_INT, 100_000);
            device.forEach(100_000, i -> segment.setAtIndex(JAVA_INT, i, 3 * i));
            for (int i = 0; i < 100_000; i++) assertEquals(3 * i, segment.getAtIndex(JAVA_INT, i));
            assertThrows(IndexOutOfBoundsException.class, () -> device.forEach(9, i -> segment.get(JAVA_INT, -4)));
        }
    }

    static void anItemThatIsHandedBackMayClose(Device device) {
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(LARGE, 4);
        Runnable launch = () -> Sunda.forEach(ITEMS, i -> {
            segment.setAtIndex(JAVA_INT, i, i);
            if (i == 0) {
                arena.close();
                segment.setAtIndex(JAVA_INT, i, i);
            }
        });
        var thrown = assertThrows(IllegalStateException.class, () -> device.select(false, launch));
        assertEquals("Already closed", thrown.getMessage());
        assertFalse(arena.scope().isAlive());
    }

    /** The other thread keeps trying once an item has run, and gets its way between two launches. */
    static void anotherThreadClosesMeanwhile(Device device) throws InterruptedException {
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(LARGE, 4);
        Thread closer = new Thread(() -> {
            while (segment.get(JAVA_INT.withByteAlignment(1), 0) == 0) Thread.yield();
            while (arena.scope().isAlive()) {
                try {
                    arena.close();
                } catch (IllegalStateException inUse) {
                    Thread.yield();
                }
            }
        });
        closer.setDaemon(true);
        closer.start();
        int items = device.isTooSlowForHeavyCases() ? 1 << 16 : LARGE / 4;
        var thrown = assertThrows(IllegalStateException.class, () -> {
            while (true) {
                device.forEach(items, i -> segment.setAtIndex(JAVA_INT, i, i + 1));
                closer.join(1);
            }
        });
        assertEquals("Already closed", thrown.getMessage());
        closer.join();
    }

    static void aFileThatWasCutShortBehindATypedBufferEndsNoProcess(Device device) throws Exception {
        if (!device.compiles()) return;
        Path file = Files.createTempFile("numbers", null);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MemorySegment numbers = MemorySegment.ofBuffer(
                    channel.map(FileChannel.MapMode.READ_WRITE, 0, 8192).order(ByteOrder.nativeOrder()).asIntBuffer());
            channel.truncate(4096);
            // The JVM throws some time after the access, and so must have a thread of its own.
            var launch = new FutureTask<>(() -> {
                device.forEach(1, i -> numbers.setAtIndex(JAVA_INT, 2000, i));
                Thread.sleep(100);
                return null;
            });
            new Thread(launch).start();
            assertInstanceOf(InternalError.class, assertThrows(ExecutionException.class, launch::get).getCause());
        } finally {
            Files.delete(file);
        }
    }
}
