package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Bytes.direct;
import static dev.sunda.behaviour.harness.Bytes.littleEndian;
import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Bytes;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Oracle;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** NIO buffers, direct and on the heap. */
@Tag("behaviour")
@Tag("every-device")
class BuffersTest extends CaseSuite {
    private static final int ITEMS = 203;

    static Case floatViewsInBothOrders(int n) {
        ByteBuffer bytes = littleEndian(4 * n + 8);
        FloatBuffer x = littleEndian(4 * n).asFloatBuffer().asReadOnlyBuffer(), y = direct(4 * n).asFloatBuffer();
        FloatBuffer out = bytes.asFloatBuffer();
        return Case.of(n, i -> out.put(i, 0.5f * x.get(i) + y.get(x.limit() - 1 - i)), Bytes.of(bytes));
    }

    static Case swappedViewsOfEveryKind() {
        ByteBuffer all = direct(5 * 8 * ITEMS);
        ShortBuffer shorts = all.slice(0, 8 * ITEMS).asShortBuffer();
        CharBuffer chars = all.slice(8 * ITEMS, 8 * ITEMS).asCharBuffer();
        IntBuffer ints = all.slice(16 * ITEMS, 8 * ITEMS).asIntBuffer();
        LongBuffer longs = all.slice(24 * ITEMS, 8 * ITEMS).asLongBuffer();
        DoubleBuffer doubles = all.slice(32 * ITEMS, 8 * ITEMS).asDoubleBuffer();
        return Case.of(ITEMS, i -> {
            longs.put(i, longs.get(i) + shorts.get(i) + chars.get(i) + ints.get(i));
            doubles.put(i, doubles.get(i) / 3);
            shorts.put(i, (short) (i * 301));
            chars.put(i, (char) -i);
            ints.put(i, ints.capacity() - i);
        }, Bytes.of(all));
    }

    static Case recordsOfMixedFields(int n) {
        ByteBuffer records = littleEndian(16 * n);
        return Case.of(n, i -> {
            int at = 16 * i;
            records.putDouble(at + 8, records.getInt(at) * (double) records.getFloat(at + 4));
            records.putFloat(at, i).putInt(at + 4, records.getInt(at) ^ (int) records.getLong(at + 8));
        }, Bytes.of(records));
    }

    static Case packedRecords() {
        ByteBuffer in = direct(17 * ITEMS), out = littleEndian(11 * ITEMS);
        return Case.of(ITEMS, i -> {
            long sum = in.get(17 * i) + in.getChar(17 * i + 1) + in.getShort(17 * i + 3) + in.getInt(17 * i + 5);
            out.put(11 * i, (byte) sum).putLong(11 * i + 1, sum + in.getLong(17 * i + 9));
            out.putChar(11 * i + 9, (char) sum);
        }, Bytes.of(out));
    }

    static Case offsetsFromATable() {
        ByteBuffer in = littleEndian(1003), odd = direct(1003).slice(1, 1002);
        int[] offsets = new int[ITEMS];
        for (int i = 0; i < ITEMS; i++) offsets[i] = (999 + i * 37) % 1000;
        long[] out = new long[ITEMS];
        return Case.of(ITEMS, i -> out[i] = 31L * in.getInt(offsets[i]) + odd.get(offsets[i] + 2), out);
    }

    /** One lambda meets each in turn, so a kernel that suits only the earlier ones would show. */
    @InEachWay
    void headersOfAnySizeInEitherOrder(Device device) {
        for (int header : new int[] {8, 2, 1}) {
            for (ByteOrder order : new ByteOrder[] {LITTLE_ENDIAN, BIG_ENDIAN}) {
                if (header != 2 || order == BIG_ENDIAN) Oracle.check(device, () -> sumsAfterHeader(header, order));
            }
        }
    }

    private static Case sumsAfterHeader(int header, ByteOrder order) {
        ByteBuffer in = direct(header + 12 * ITEMS).order(order);
        int[] out = new int[ITEMS];
        return Case.of(ITEMS, i -> {
            for (int at = header + 12 * i, k = 0; k < 3; k++, at += 4) out[i] += in.getInt(at);
        }, out);
    }

    static Case viewsAtOddAddresses() {
        ByteBuffer bytes = direct(8 * ITEMS + 7);
        IntBuffer in = direct(4 * ITEMS + 2).position(2).order(LITTLE_ENDIAN).asIntBuffer();
        DoubleBuffer out = bytes.position(3).asDoubleBuffer();
        return Case.of(ITEMS, i -> out.put(i, in.get(i) / 7.0), Bytes.of(bytes));
    }

    static Case oneMemoryAsSeveralKinds(int n) {
        ByteBuffer bytes = littleEndian(4 * n);
        FloatBuffer floats = bytes.asFloatBuffer();
        IntBuffer ints = bytes.asIntBuffer();
        int[] out = new int[n];
        return Case.of(n, i -> {
            int before = ints.get(i);
            floats.put(i, i + 0.25f);
            int between = ints.get(i);
            bytes.put(4 * i + 1, (byte) 7);
            out[i] = before + 3 * between + 5 * ints.get(i);
        }, out, Bytes.of(bytes));
    }

    @InEachWay
    void slicesThatAreApartTheSameOrOverlapping(Device device) {
        for (int distance : new int[] {2 * ITEMS, 0, 1}) {
            Oracle.check(device, () -> {
                ByteBuffer bytes = littleEndian(16 * ITEMS);
                IntBuffer a = bytes.asIntBuffer().slice(0, 2 * ITEMS);
                IntBuffer b = bytes.asIntBuffer().slice(distance, 2 * ITEMS);
                int[] out = new int[ITEMS];
                return Case.of(ITEMS, i -> {
                    int before = b.get(2 * i);
                    a.put(2 * i, i).put(2 * i + 1, -i);
                    out[i] = before + 3 * b.get(2 * i);
                    b.put(2 * i, before + 1);
                }, out, Bytes.of(bytes));
            });
        }
    }

    static Case heapBuffersAndTheirArrays() {
        float[] floats = new float[ITEMS + 5];
        byte[] array = Bytes.fill(ByteBuffer.allocate(8 * ITEMS + 3)).array();
        FloatBuffer out = FloatBuffer.wrap(floats, 5, ITEMS).slice();
        ByteBuffer bytes = ByteBuffer.wrap(array, 3, 8 * ITEMS).slice();
        ShortBuffer shorts = bytes.duplicate().position(2).order(LITTLE_ENDIAN).asShortBuffer();
        return Case.of(ITEMS, i -> {
            out.put(i, bytes.getInt(8 * i));
            array[8 * i + 5]++;
            shorts.put(4 * i + 1, (short) (shorts.get(4 * i) + floats[i + 5]));
            bytes.putShort(8 * i + 6, bytes.getShort(8 * i + 3));
        }, floats, array);
    }

    static Case slicesThatTheItemCuts() {
        ByteBuffer in = direct(12 * ITEMS), bytes = littleEndian(12 * ITEMS);
        return Case.of(ITEMS, i -> {
            ByteBuffer record = in.slice(12 * i, 12).order(LITTLE_ENDIAN);
            FloatBuffer row = bytes.asFloatBuffer().position(3 * i);
            while (record.hasRemaining()) row.put(record.getInt() * 0.5f);
            bytes.duplicate().position(12 * i).order(BIG_ENDIAN).asShortBuffer().put(1, (short) i);
        }, Bytes.of(bytes));
    }

    static Case eitherOfTwoBuffers() {
        ByteBuffer a = littleEndian(4 * ITEMS), b = direct(4 * ITEMS);
        IntBuffer even = a.asIntBuffer(), odd = b.asIntBuffer();
        return Case.of(ITEMS, i -> {
            IntBuffer from = i % 3 == 0 ? even : odd, to = i % 3 == 0 ? odd : even;
            for (int round = 0; round < 3; round++) to.put(i, from.get(i) * 3 + to.get(i) + to.limit());
        }, Bytes.of(a), Bytes.of(b));
    }

    @InEachWay
    void chunksInAShortArray(Device device) {
        for (int count : new int[] {2, 3}) {
            Oracle.check(device, () -> {
                ByteBuffer[] chunks = Arrays.copyOf(new ByteBuffer[] {direct(400), littleEndian(400)}, count);
                long[] out = new long[100 * count];
                return Case.of(out.length, i -> out[i] = chunks[i / 100].getInt(i % 100 * 4), out)
                        .throwingIf(count == 3);
            });
        }
    }

    static Case pastTheLimitAfterAStore() {
        ByteBuffer bytes = littleEndian(4 * ITEMS), in = direct(4 * ITEMS).limit(4 * 150 + 3);
        IntBuffer out = bytes.asIntBuffer();
        return Case.throwing(ITEMS, i -> out.put(i, i).put(i, in.getInt(4 * i)), Bytes.of(bytes));
    }

    static Case pastASliceThatTheItemCut() {
        IntBuffer in = direct(16 * ITEMS).asIntBuffer();
        int[] out = new int[ITEMS];
        return Case.of(ITEMS, i -> {
            IntBuffer row = in.slice(3 * i, 3);
            out[i] = row.get(0);
            try {
                out[i] += row.get(i % 100 == 7 ? 3 : i % 100 == 8 ? -1 : 2);
            } catch (IndexOutOfBoundsException e) {
                out[i] -= row.get(1) + row.capacity();
            }
        }, out).handingBack(4);
    }

    /** Four times this index wraps round to a valid offset. */
    static Case anOffsetThatWraps() {
        ByteBuffer in = direct(4 * ITEMS);
        int[] out = new int[ITEMS];
        return Case.of(ITEMS, i -> {
            out[i] = i;
            out[i] += in.getInt(4 * (i == 9 ? i + (1 << 30) : i));
        }, out).handingBack(1);
    }

    @InEachWay
    void readOnlyEmptyAndNullBuffersThrow(Device device) {
        for (ByteBuffer target : new ByteBuffer[] {direct(4 * ITEMS).asReadOnlyBuffer(), direct(0), null}) {
            Oracle.check(device, () -> {
                int[] out = new int[ITEMS];
                return Case.throwing(ITEMS, i -> {
                    out[i] = i;
                    if (i > 40) target.putInt(4 * i, i);
                }, out);
            });
        }
    }

    @InEachWay
    void mappedFiles(Device device, @TempDir Path folder) throws IOException {
        Path file = Files.write(folder.resolve("numbers"), Bytes.fill(ByteBuffer.allocate(4096)).array());
        ByteBuffer expected = ByteBuffer.wrap(Files.readAllBytes(file));
        try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
            // The slice ends with its page, and has no whole word there.
            ByteBuffer in = channel.map(MapMode.READ_ONLY, 0, 4096).slice(2049, 2047);
            IntBuffer out = channel.map(MapMode.READ_WRITE, 0, 2048).asIntBuffer();
            device.forEach(512, i -> out.put(i, in.get(2046 - i * i % 2047)));
        }
        for (int i = 0; i < 512; i++) expected.putInt(4 * i, expected.get(4095 - i * i % 2047));
        assertEquals(expected, ByteBuffer.wrap(Files.readAllBytes(file)));
    }

    @InEachWay
    void aFileThatWasCutShortEndsNoProcess(Device device, @TempDir Path folder) throws Exception {
        assumeTrue(device.compiles(), "the JVM may report the fault on any of its threads");
        try (FileChannel channel = FileChannel.open(Files.createFile(folder.resolve("numbers")), READ, WRITE)) {
            IntBuffer numbers = channel.map(MapMode.READ_WRITE, 0, 8192).position(4).asIntBuffer();
            channel.truncate(4096);
            device.forEach(20, i -> numbers.put(i, i * i));
            assertEquals(19 * 19, numbers.get(19));
            // The JVM throws some time after the access, and so must have a thread of its own.
            var launch = new FutureTask<>(() -> {
                device.forEach(1, i -> numbers.put(2000, i));
                Thread.sleep(100);
                return null;
            });
            new Thread(launch).start();
            assertInstanceOf(InternalError.class, assertThrows(ExecutionException.class, launch::get).getCause());
        }
    }

    @InEachWay
    void anItemSeesThroughOneMappingWhatItStoredThroughAnother(Device device, @TempDir Path folder) throws IOException {
        try (FileChannel channel = FileChannel.open(Files.createFile(folder.resolve("numbers")), READ, WRITE)) {
            IntBuffer written = channel.map(MapMode.READ_WRITE, 0, 8192).position(4096).asIntBuffer();
            IntBuffer read = channel.map(MapMode.READ_ONLY, 4096, 4096).asIntBuffer();
            IntBuffer again = channel.map(MapMode.READ_ONLY, 4096, 4096).asIntBuffer();
            int[] out = new int[1024];
            IntConsumer body = i -> {
                int before = read.get(i);
                written.put(i, before + i);
                out[i] = read.get(i) - before;
            };
            if (device.compiles()) {
                String refusal = Oracle.refusal(device, Case.of(out.length, body));
                assertTrue(refusal.contains("two mappings of the same part of a file"), refusal);
            }
            device.select(false, () -> Sunda.forEach(out.length, body));
            assertArrayEquals(IntStream.range(0, out.length).toArray(), out);
            device.forEach(out.length, i -> out[i] = read.get(i) - again.get(i));
            assertArrayEquals(new int[out.length], out);
        }
    }

    @InEachWay
    void whatDoesNotCompileIsNamed(Device device) {
        assumeTrue(device.compiles(), "the JVM refuses nothing");
        ByteBuffer[] several = new ByteBuffer[17];
        Arrays.setAll(several, k -> direct(8));
        ByteBuffer one = several[0];
        String ofArray = Oracle.refusal(device, Case.of(2, i -> several[i].put(i, (byte) 1)));
        assertTrue(ofArray.contains("a buffer or segment that is not one of a few"), ofArray);
        String ofMove = Oracle.refusal(device, Case.of(2, i -> one.get()));
        assertTrue(ofMove.contains("a change to the position"), ofMove);
    }
}
