import static java.lang.foreign.ValueLayout.*;
import static java.nio.ByteOrder.BIG_ENDIAN;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.*;
import java.io.IOException;
import java.lang.foreign.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** What is read and written through segments, and their checks. */
class Segments {
    static final int ITEMS = 203;
    static final OfInt BIG_INT = JAVA_INT.withOrder(BIG_ENDIAN);
    static final StructLayout POINT = MemoryLayout.structLayout(JAVA_FLOAT, JAVA_INT, JAVA_DOUBLE);

    static MemorySegment filled(int size) {
        MemorySegment segment = Arena.ofAuto().allocate(size, 8);
        Bytes.fill(segment.asByteBuffer());
        return segment;
    }

    static Snapshot bytesOf(MemorySegment segment) {
        return Snapshot.of(() -> segment.toArray(JAVA_BYTE));
    }

    static Case byIndexAndByOffset(int n) {
        MemorySegment x = filled(4 * n).asReadOnly(), y = filled(4 * n + 12), out = filled(4 * n + 4);
        long header = 8;
        return Case.of(n, i -> {
            float sum = x.getAtIndex(JAVA_FLOAT, i) + y.get(JAVA_FLOAT, header + 4L * i) + y.get(BIG_INT, i * 4);
            out.set(JAVA_FLOAT, i * JAVA_FLOAT.byteSize(), sum + x.get(JAVA_FLOAT, x.byteSize() - 4 - 4L * i));
        }, bytesOf(out));
    }

    static Case everyKind() {
        MemorySegment in = filled(8 * ITEMS), out = filled(24 * ITEMS);
        in.set(JAVA_BYTE, 5, (byte) 0);
        return Case.of(ITEMS, i -> {
            long at = 24L * i, sum = in.getAtIndex(JAVA_LONG, i) + in.getAtIndex(JAVA_CHAR, i);
            out.set(JAVA_BOOLEAN, at, in.get(JAVA_BOOLEAN, i));
            out.set(JAVA_BYTE, at + 1, in.getAtIndex(JAVA_BYTE, i));
            out.set(JAVA_SHORT, at + 2, (short) sum);
            out.setAtIndex(JAVA_CHAR, 12L * i + 2, (char) in.getAtIndex(JAVA_SHORT, i));
            out.set(JAVA_LONG, at + 8, sum + out.get(JAVA_INT, at));
            out.set(JAVA_DOUBLE, at + 16, in.getAtIndex(JAVA_DOUBLE, i) / 3);
        }, bytesOf(out));
    }

    static Case unalignedLayouts() {
        MemorySegment in = filled(7 * ITEMS + 9).asSlice(1), out = filled(9 * ITEMS);
        OfLong bigLong = JAVA_LONG_UNALIGNED.withOrder(BIG_ENDIAN);
        return Case.of(ITEMS, i -> {
            long sum = in.get(bigLong, 7L * i) + in.get(JAVA_SHORT_UNALIGNED, i) + in.get(JAVA_INT, 3 + 4L * i);
            out.set(JAVA_DOUBLE_UNALIGNED, 9L * i + 1, sum);
        }, bytesOf(out));
    }

    static Case layoutsThatVaryOrThatTheItemMakes() {
        MemorySegment in = filled(8 * ITEMS);
        OfInt[] layouts = {JAVA_INT, BIG_INT, JAVA_INT_UNALIGNED};
        int[] out = new int[ITEMS];
        return Case.of(ITEMS, i -> {
            out[i] = in.get(layouts[i % 3], 4L * i + i % 3 / 2) + in.getAtIndex(JAVA_SHORT.withOrder(BIG_ENDIAN), i);
        }, out);
    }

    static Case slicesThatTheItemCuts(int n) {
        MemorySegment points = filled(16 * n), rows = filled(20 * n);
        return Case.of(n, i -> {
            MemorySegment point = points.asSlice(i * POINT.byteSize(), POINT);
            MemorySegment row = rows.asSlice(20L * i).asSlice(4, 16);
            double sum = point.get(JAVA_INT, 4);
            for (long k = 0; k < row.byteSize(); k += 4) sum += row.get(JAVA_INT, k);
            point.set(JAVA_DOUBLE, 8, sum);
        }, bytesOf(points));
    }

    static Case overlappingSlicesAndABuffer() {
        MemorySegment all = filled(8 * ITEMS + 8), low = all.asSlice(0, 8 * ITEMS), high = all.asSlice(4);
        var shorts = all.asByteBuffer().asShortBuffer();
        long[] out = new long[ITEMS];
        return Case.of(ITEMS, i -> {
            out[i] = low.getAtIndex(JAVA_LONG, i);
            high.set(JAVA_FLOAT, 8L * i, i);
            shorts.put(4 * i + 1, shorts.get(4 * i + 3));
            out[i] ^= low.getAtIndex(JAVA_LONG, i) * 3;
        }, out, bytesOf(all));
    }

    static Case heapSegments() {
        float[] floats = new float[ITEMS + 2];
        int[] ints = filled(8 * ITEMS).toArray(JAVA_INT);
        MemorySegment out = MemorySegment.ofArray(floats).asSlice(8), in = MemorySegment.ofArray(ints);
        MemorySegment bytes = MemorySegment.ofArray(filled(ITEMS + 3).toArray(JAVA_BYTE));
        return Case.of(ITEMS, i -> {
            ints[2 * i]++;
            out.setAtIndex(JAVA_FLOAT, i, in.getAtIndex(JAVA_LONG_UNALIGNED, i) + bytes.get(JAVA_INT_UNALIGNED, i));
            in.setAtIndex(JAVA_FLOAT, 2L * i + 1, floats[i + 2]);
        }, floats, ints);
    }

    /** Each offset is wrong for one item, in one way. The fourth would be valid if it were cut to an int. */
    static void boundsAndAlignment(Device device) {
        for (long wrong : new long[] {-4, 4 * ITEMS, 6, (1L << 34) + 8, Long.MIN_VALUE}) {
            Oracle.check(device, () -> {
                MemorySegment in = MemorySegment.ofBuffer(SHARED), out = filled(4 * ITEMS);
                return Case.throwing(ITEMS, i -> {
                    out.setAtIndex(JAVA_INT, i, i);
                    out.setAtIndex(JAVA_INT, i, in.get(JAVA_INT, i == 77 ? wrong : 4L * i));
                }, bytesOf(out));
            });
        }
    }

    /** Messages name the address, so both runs of a case need the same one. */
    static final java.nio.ByteBuffer SHARED = Bytes.direct(4 * ITEMS);
    static final MemorySegment ON_HEAP = MemorySegment.ofArray(new byte[4 * ITEMS]);

    static void segmentsThatRefuseTheAccess(Device device) {
        MemorySegment whole = filled(4 * ITEMS + 2), part = whole.asSlice(0, 4 * 150 + 3);
        for (MemorySegment target : new MemorySegment[] {part, whole.asSlice(2), whole.asReadOnly(), ON_HEAP, null}) {
            Oracle.check(device, () -> {
                int[] out = new int[ITEMS];
                long first = 1;
                return Case.throwing(ITEMS, i -> {
                    out[i] = i;
                    if (i > 40) target.setAtIndex(JAVA_INT, first + i, i);
                }, out);
            });
        }
    }

    /** A kernel that is tuned knows the page of each access. */
    static void aStoreIsReadBackFromOnePageOfMany(Device device) throws IOException {
        if (device.name().startsWith("ptx") && device.isTooSlowForHeavyCases()) return;
        withSparseFile(3L << 30, all -> {
            long far = 5L << 29;
            int[] out = new int[ITEMS];
            all.asSlice(0, 32 * ITEMS).fill((byte) 1);
            device.forEach(ITEMS, i -> {
                all.set(JAVA_BYTE, 32 * i + 1, (byte) (all.get(JAVA_BYTE, 32 * i) + 7));
                out[i] = all.get(JAVA_BYTE, 32 * i + 1) * 1000 + all.get(JAVA_BYTE, far + i);
            });
            for (int value : out) assertEquals(8000, value);
        });
    }

    /** Only the pages that are touched take room. */
    static void withSparseFile(long size, Consumer<MemorySegment> test) throws IOException {
        Path file = Files.createTempFile("sunda", ".sparse");
        try (Arena arena = Arena.ofShared();
                FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            test.accept(channel.map(FileChannel.MapMode.READ_WRITE, 0, size, arena));
        } finally {
            Files.delete(file);
        }
    }

    static void pastTwoGibibytes(Device device) throws IOException {
        withSparseFile((9L << 28) + 5, all -> {
            long base = (1L << 31) - 400;
            for (int i = 0; i < ITEMS; i++) all.set(JAVA_INT, base + 4L * i, i * i);
            device.forEach(ITEMS, i -> all.set(JAVA_INT, base + 4L * i, all.get(JAVA_INT, base + 4L * i) - i));
            for (int i = 0; i < ITEMS; i++) assertEquals(i * (i - 1), all.get(JAVA_INT, base + 4L * i));
            assertEquals(0, all.get(JAVA_INT, base + 4L * ITEMS));

            // A card is sent all of a segment that has more elements than an array can.
            if (device.name().startsWith("ptx") && device.isTooSlowForHeavyCases()) return;
            long odd = (1L << 31) - 101;
            byte[] expected = all.asSlice(odd, ITEMS + 1).toArray(JAVA_BYTE);
            for (int i = 0; i < ITEMS; i++) expected[i] += i;
            device.forEach(ITEMS, i -> all.set(JAVA_BYTE, odd + i, (byte) (all.get(JAVA_BYTE, odd + i) + i)));
            assertArrayEquals(expected, all.asSlice(odd, ITEMS + 1).toArray(JAVA_BYTE));

            long[] offsets = {0, (1L << 30) - 3, (1L << 31) - 1001, 1L << 31 | 1001, all.byteSize() - 8};
            device.forEach(offsets.length, i -> all.set(JAVA_LONG_UNALIGNED, offsets[i], -offsets[i] - 7));
            for (long offset : offsets) assertEquals(-offset - 7, all.get(JAVA_LONG_UNALIGNED, offset));
        });
    }

    static void affineOffsetsNeedNoGathers(Device device) {
        if (!device.name().equals("cpu")) return;
        MemorySegment x = filled(64), y = filled(64);
        long header = x.byteSize() / 8;
        IntConsumer body = i -> y.set(JAVA_INT, header + 4L * i,
                x.getAtIndex(JAVA_INT, i) + x.get(JAVA_INT_UNALIGNED, 4 * i) + SHARED.getInt(4 * i));
        device.select(true, () -> {
            String text = Sunda.explain(body).toString();
            assertTrue(text.contains("Gathers: none") && text.contains("Scatters: none"), text);
        });
    }

    static void aSegmentOfUnknownSizeIsRefused(Device device) {
        if (!device.compiles()) return;
        MemorySegment endless = filled(8).reinterpret(Long.MAX_VALUE);
        String message = Oracle.refusal(device, Case.of(2, i -> endless.setAtIndex(JAVA_INT, i, i)));
        assertTrue(message.contains("past the limit of"), message);
    }
}
