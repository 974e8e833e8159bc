package dev.sunda.ptx;

import static dev.sunda.ptx.Expect.assertFails;
import static dev.sunda.ptx.Kernels.ADD;
import static dev.sunda.ptx.Kernels.ADD_TYPE;
import static dev.sunda.ptx.Kernels.install;
import static java.lang.invoke.MethodType.methodType;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;

import dev.sunda.OffloadException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** PTX that was written by hand, and loaded through {@code generateKernel}. */
@Tag("ptx-too")
class OwnPtxTest {
    /** Takes the buffer as bytes, so that it depends on each offset. */
    private static final String DOCUMENTED = Kernels.module("""
            .visible .entry run(.param .align 8 .b8 buffer[32]) {
                .reg .b32 %r<4>;
                .reg .b64 %rd<3>;
                ld.param.s32 %r0, [buffer];
                ld.param.s16 %r1, [buffer+4];
                ld.param.u64 %rd0, [buffer+8];
                ld.param.u64 %rd1, [buffer+16];
                ld.param.u64 %rd2, [buffer+24];
                ld.global.s32 %r2, [%rd0+4];
                cvt.u32.u64 %r3, %rd1;
                add.s32 %r0, %r0, %r1;
                add.s32 %r0, %r0, %r2;
                add.s32 %r0, %r0, %r3;
                st.global.s32 [%rd2], %r0;
                ret;
            }
            """);

    /** Returns {@code second + shift}. */
    private static final String POINTER = Kernels.module("""
            .visible .entry run(.param .u64 first, .param .u64 second, .param .u64 shift, .param .u64 result) {
                .reg .b64 %rd<3>;
                ld.param.u64 %rd0, [second];
                ld.param.u64 %rd1, [shift];
                ld.param.u64 %rd2, [result];
                add.s64 %rd0, %rd0, %rd1;
                st.global.u64 [%rd2], %rd0;
                ret;
            }
            """);

    @Test
    void getsTheBufferAsItIsDocumented() {
        InstalledKernel kernel =
                install(DOCUMENTED, methodType(int.class, int.class, short.class, Object.class, long.class));
        assertEquals(4281, kernel.executeVarargs(1, (short) -20, new int[] {0, 300}, 4000L));
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 1", "8, 4, 2", "5000, 1, 1", "1031, 3, 1", "33, 35, 67"})
    void runsExactlyTheThreadsThatWereAskedFor(int width, int height, int depth) {
        int count = width * height * depth;
        int[] data = IntStream.range(0, count + 64).toArray();
        assertNull(install(ADD, ADD_TYPE).executeParallel(width, height, depth, data, (short) -7));
        assertArrayEquals(IntStream.range(0, data.length).map(i -> i < count ? i - 7 : i).toArray(), data);
    }

    @Test
    void anExtentOfZeroRunsNothingAndAnImpossibleGridIsRefused() {
        InstalledKernel kernel = install(ADD, ADD_TYPE);
        int[] data = {5};
        kernel.executeParallel(1, 0, 1, data, (short) 1);
        assertFails(
                IllegalArgumentException.class,
                "exactly 1 by 65537 by 1",
                () -> kernel.executeParallel(1, 65537, 1, data, (short) 1));
        assertEquals(5, data[0]);
    }

    @Test
    void aPointerToOneOfItsArraysReturnsThatArray() {
        InstalledKernel kernel = install(POINTER, methodType(Object.class, Object.class, Object.class, long.class));
        Object[] arrays = {new byte[3], new double[9000], new boolean[1], new char[0], new long[0]};
        for (Object second : arrays) {
            for (Object first : arrays) {
                assertSame(second, kernel.executeVarargs(first, second, 0L));
            }
        }
        assertNull(kernel.executeVarargs(arrays[0], null, 0L));
        assertFails(OffloadException.class, "none of its arrays", () -> kernel.executeVarargs(null, arrays[1], 8L));
    }

    @Test
    void whatLiesAboveANarrowResultIsDropped() {
        InstalledKernel kernel = install(POINTER, methodType(boolean.class, long.class, long.class, long.class));
        assertEquals(false, kernel.executeVarargs(0L, 0x7700L, 0L));
        assertEquals(true, kernel.executeVarargs(0L, 0x7700L, 1L));
    }

    @Test
    void refusesArgumentsThatTheEntryCannotTake() {
        InstalledKernel tooFew = install(ADD, methodType(void.class, int[].class));
        assertFails(IllegalArgumentException.class, "declares 10 bytes", () -> tooFew.executeVarargs(new int[1]));
        InstalledKernel resultInstead = install(ADD, methodType(int.class, int[].class));
        assertFails(IllegalArgumentException.class, "10 bytes", () -> resultInstead.executeVarargs(new int[1]));
        InstalledKernel anyObject = install(ADD, ADD_TYPE.changeParameterType(0, Object.class));
        for (Object object : new Object[] {"text", new int[1][1]}) {
            assertFails(
                    IllegalArgumentException.class,
                    "only arrays of primitives",
                    () -> anyObject.executeVarargs(object, (short) 1));
        }
    }

    @Test
    void badTextIsRefusedWithTheDriversLog() {
        String misspelt = ADD.replace("mul.wide", "frobnicate");
        assertFails(OffloadException.class, "frobnicate", () -> install(misspelt, ADD_TYPE));
        assertFails(OffloadException.class, "cuModuleLoadDataEx", () -> install("", ADD_TYPE));
        byte[] text = ADD.getBytes(US_ASCII);
        assertFails(OffloadException.class, "absent", () -> PtxBackend.generateKernel(text, "absent"));
        assertFails(NullPointerException.class, "targetCode", () -> PtxBackend.generateKernel(null, "run"));
        assertFails(NullPointerException.class, "name", () -> PtxBackend.generateKernel(text, null));
    }
}
