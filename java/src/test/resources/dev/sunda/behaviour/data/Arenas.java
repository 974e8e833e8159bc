import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Resident;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.*;
import dev.sunda.internal.auto.ChosenByAuto;
import java.lang.foreign.*;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;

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

    /** The other thread closes once an item has run. */
    static void anotherThreadClosesMeanwhile(Device device) throws Exception {
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(LARGE, 4);
        Future<?> closer = closeOnceWritten(arena, segment);
        int items = device.isTooSlowForHeavyCases() ? 1 << 16 : LARGE / 4;
        var thrown = assertThrows(IllegalStateException.class, () -> {
            for (boolean isLast = false; !isLast; ) {
                isLast = closer.isDone();
                device.forEach(items, i -> segment.setAtIndex(JAVA_INT, i, i + 1));
            }
        });
        closer.get();
        assertEquals("Already closed", thrown.getMessage());
    }

    /** An arena frees its newest memory first, and this is newer than what the first launch added to the arena. */
    static void anotherThreadClosesWhatWasAllocatedBetweenLaunches(Device device) throws Exception {
        int items = device.isTooSlowForHeavyCases() ? 1 << 16 : LARGE / 4;
        Arena arena = Arena.ofShared();
        fill(device, arena.allocate(JAVA_INT, items));
        MemorySegment later = arena.allocate(LARGE, 4).asSlice(0, 4L * items);
        Future<?> closer = closeOnceWritten(arena, later);
        assertThrows(IllegalStateException.class, () -> {
            while (!closer.isDone()) fill(device, later);
            fill(device, later);
        });
        closer.get();
    }

    static void anotherThreadClosesWhatNoItemTouches(Device device) throws Exception {
        int items = device.isTooSlowForHeavyCases() ? 1 << 14 : 1 << 21, newest = 1;
        try (Arena kept = Arena.ofShared()) {
            Arena old = Arena.ofShared();
            MemorySegment[] chunks = {old.allocate(4L * items, 4), kept.allocate(4L * items, 4)};
            Future<?> closer = closeOnceWritten(old, chunks[newest]);
            int launches = 0;
            do {
                device.forEach(items, i -> {
                    MemorySegment chunk = chunks[newest - (i >> 30)];
                    chunk.setAtIndex(JAVA_INT, i, chunk.getAtIndex(JAVA_INT, i) + 1);
                });
                launches++;
            } while (!closer.isDone());
            closer.get();
            for (int i = 0; i < items; i++) assertEquals(launches, chunks[newest].getAtIndex(JAVA_INT, i));
        }
    }

    static void byDefaultAnItemMayWaitForItsArenaToClose(Device device) throws Exception {
        if (!device.name().equals("cpu")) return;
        device.forEach(1, i -> {});
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(JAVA_INT, 2);
        Future<?> closer = closeOnceWritten(arena, segment);
        var launch = new FutureTask<>(() -> ChosenByAuto.forEach(1, i -> {
            while (segment.get(JAVA_INT, 4) == 0) segment.set(JAVA_INT, 0, 1);
        }), null);
        device.select(false, () -> {
            Thread.ofPlatform().daemon().start(launch);
            assertDoesNotThrow(() -> closer.get(2, TimeUnit.MINUTES));
        });
        assertInstanceOf(IllegalStateException.class, assertThrows(ExecutionException.class, launch::get).getCause());
    }

    static void onlyALoopThatMightDoSoIsKeptOffTheDevice(Device device) {
        if (!device.name().equals("cpu")) return;
        device.forEach(1, i -> {});
        try (Arena arena = Arena.ofShared()) {
            MemorySegment shared = arena.allocate(JAVA_INT, ITEMS);
            assertEquals(0, itemsByDefault(device, search(shared)));
            assertEquals(0, itemsByDefault(device, countTo(Long.MAX_VALUE, shared)));
            assertEquals(ITEMS, itemsByDefault(device, countTo(ITEMS, shared)));
            assertEquals(ITEMS, itemsByDefault(device, i -> {
                int sum = 0;
                for (int k = i; k >= 0; k--) sum += shared.getAtIndex(JAVA_INT, k);
                for (long at = 0; at <= 4L * i; at += 4 + (i & 4)) sum += shared.get(JAVA_INT, at);
                shared.setAtIndex(JAVA_INT, i, sum);
            }));
        }
        try (Arena confined = Arena.ofConfined()) {
            for (Arena arena : new Arena[] {confined, Arena.ofAuto(), Arena.global()}) {
                assertEquals(ITEMS, itemsByDefault(device, search(arena.allocate(JAVA_INT, ITEMS))));
            }
        }
    }

    private static IntConsumer search(MemorySegment zeros) {
        return i -> {
            while (zeros.getAtIndex(JAVA_INT, i) != 0) i = zeros.getAtIndex(JAVA_INT, i);
        };
    }

    private static IntConsumer countTo(long limit, MemorySegment zeros) {
        return i -> {
            for (long k = 0; k < limit && zeros.getAtIndex(JAVA_INT, i) != 0; k++) zeros.setAtIndex(JAVA_INT, 0, i);
        };
    }

    private static long itemsByDefault(Device device, IntConsumer body) {
        return Usage.of(device, () -> device.select(false, () -> ChosenByAuto.forEach(ITEMS, body))).items();
    }

    /** Only item 0 reads, but the other lanes of its group would read ahead. */
    static void aSegmentThatIsLargerThanItsMemoryIsLeftToTheJvm(Device device) {
        try (Arena arena = Arena.ofShared()) {
            MemorySegment segment = arena.allocateFrom(JAVA_INT, 7).reinterpret(1L << 41);
            int[] out = new int[ITEMS];
            Case reads = Case.of(ITEMS, i -> out[i] = i > 0 ? i : segment.getAtIndex(JAVA_INT, (long) i << 32), out);
            if (device.compiles()) assertTrue(Oracle.refusal(device, reads).contains("larger than its memory"));
            device.select(false, () -> Sunda.forEach(1, i -> out[i] = segment.getAtIndex(JAVA_INT, (long) i << 32)));
            assertEquals(7, out[0]);
        }
    }

    private static void fill(Device device, MemorySegment segment) {
        device.forEach((int) (segment.byteSize() / 4), i -> segment.setAtIndex(JAVA_INT, i, i + 1));
    }

    private static Future<?> closeOnceWritten(Arena arena, MemorySegment watched) {
        var closer = new FutureTask<>(() -> {
            while (watched.get(JAVA_INT, 0) == 0) Thread.yield();
            arena.close();
            return null;
        });
        Thread.ofPlatform().daemon().start(closer);
        return closer;
    }

    static void anArenaStaysOpenUntilAnyThreadClosesItsScope(Device device) {
        for (Arena arena : new Arena[] {Arena.ofShared(), device.compiles() ? Arena.ofConfined() : Arena.ofShared()}) {
            MemorySegment numbers = arena.allocate(LARGE, 4).asSlice(0, 4 * ITEMS);
            device.select(true, () -> {
                Resident scope = Sunda.resident(numbers);
                Sunda.forEach(ITEMS, i -> numbers.setAtIndex(JAVA_INT, i, i));
                Sunda.forEach(ITEMS, i -> numbers.setAtIndex(JAVA_INT, i, 2 * numbers.getAtIndex(JAVA_INT, i)));
                assertThrows(IllegalStateException.class, arena::close);
                CompletableFuture.runAsync(scope::close, task -> new Thread(task).start()).join();
            });
            assertEquals(14, numbers.getAtIndex(JAVA_INT, 7));
            // A scope that fails to open lets go of what it has taken.
            Arena closed = Arena.ofShared();
            MemorySegment freed = closed.allocate(4);
            closed.close();
            assertThrows(IllegalStateException.class, () -> Sunda.resident(numbers, freed));
            arena.close();
        }
    }

    static void segmentsOfAnyArenaOrOfTheHeapMayBeResident(Device device) {
        MemorySegment[] all = {
            Arena.ofAuto().allocate(4 * ITEMS, 4), Arena.global().allocate(4 * ITEMS, 4),
            MemorySegment.ofArray(new int[ITEMS])
        };
        device.select(true, () -> {
            try (Resident scope = Sunda.resident((Object) all)) {
                for (MemorySegment each : all) {
                    for (int round = 0; round < 3; round++) {
                        Sunda.forEach(ITEMS, i -> each.setAtIndex(JAVA_INT, i, each.getAtIndex(JAVA_INT, i) + i));
                    }
                }
            }
        });
        for (MemorySegment each : all) assertEquals(21, each.getAtIndex(JAVA_INT, 7));
        MemorySegment anothers = CompletableFuture.supplyAsync(
                () -> Arena.ofConfined().allocate(4), task -> new Thread(task).start()).join();
        assertThrows(WrongThreadException.class, () -> Sunda.resident(anothers));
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
