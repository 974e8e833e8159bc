package dev.sunda.hsail;

import static dev.sunda.ptx.Expect.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.sunda.OffloadException;
import java.nio.charset.StandardCharsets;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** HSAIL that a user wrote, and what a user can get wrong in launching it. */
@Tag("hsail-only")
class OwnHsailTest {
    private static final String ADD_PARAMETERS = "kernarg_u64 %values, kernarg_s32 %amount";
    private static final String ADD = """
            workitemabsid_u64 $d0, 0;
            ld_kernarg_u64 $d1, [%values];
            mad_u64 $d0, $d0, 4, $d1;
            ld_global_s32 $s0, [$d0];
            ld_kernarg_s32 $s1, [%amount];
            add_s32 $s0, $s0, $s1;
            st_global_s32 $s0, [$d0];
            """;
    private static final InstalledKernel ADDER = Kernels.assemble("adder", ADD_PARAMETERS, ADD);

    @Test
    void exactlyTheItemsAskedForRun() {
        int[] values = new int[1100];
        for (int count : new int[] {1031, 0, -1}) {
            HsailBackend.executeKernelVoid1D(ADDER.getHandle(), count, new Object[] {values, 7}, 0);
        }
        assertArrayEquals(IntStream.range(0, 1100).map(i -> i < 1031 ? 7 : 0).toArray(), values);
    }

    @Test
    void narrowValuesAreWidenedAsJavaWould() {
        int[] values = new int[1];
        for (Object amount : new Object[] {true, (byte) -10, (short) -200, (char) 60_000}) {
            ADDER.execute(1, values, amount);
        }
        assertEquals(1 - 10 - 200 + 60_000, values[0]);
    }

    @Test
    void everyTypeArrivesInItsPlace() {
        String parameters = "kernarg_u8 %z, kernarg_s8 %b, kernarg_f64 %d, kernarg_f32 %f, kernarg_s64 %j,"
                + " kernarg_s32 %i, align(8) kernarg_u64 %out, kernarg_u64 %empty";
        InstalledKernel kernel = Kernels.assemble("types", parameters, """
                ld_kernarg_u64 $d0, [%out];
                ld_kernarg_u8 $s0, [%z];  cvt_f64_u32 $d1, $s0; st_global_f64 $d1, [$d0];
                ld_kernarg_s8 $s0, [%b];  cvt_f64_s32 $d1, $s0; st_global_f64 $d1, [$d0+8];
                ld_kernarg_f64 $d1, [%d];                       st_global_f64 $d1, [$d0+16];
                ld_kernarg_f32 $s0, [%f]; cvt_f64_f32 $d1, $s0; st_global_f64 $d1, [$d0+24];
                ld_kernarg_s64 $d1, [%j]; cvt_f64_s64 $d1, $d1; st_global_f64 $d1, [$d0+32];
                ld_kernarg_s32 $s0, [%i]; cvt_f64_s32 $d1, $s0; st_global_f64 $d1, [$d0+40];
                """);
        double[] out = new double[6];
        kernel.execute(1, true, (byte) -2, 0.1, 0.25f, -1L << 40, -3, out, new byte[0]);
        assertArrayEquals(new double[] {1, -2, 0.1, 0.25, -1L << 40, -3}, out);
    }

    @Test
    void nullIsAPointerOfZero() {
        InstalledKernel kernel = Kernels.assemble("address", "kernarg_u64 %out, kernarg_u64 %optional", """
                ld_kernarg_u64 $d0, [%out];
                ld_kernarg_u64 $d1, [%optional];
                st_global_u64 $d1, [$d0];
                """);
        long[] out = {-1};
        kernel.execute(1, out, null);
        assertEquals(0, out[0]);
    }

    @Test
    void atomicsOfBothWidths() {
        InstalledKernel kernel = Kernels.assemble("atomics", "kernarg_u64 %ints, kernarg_u64 %longs", """
                ld_kernarg_u64 $d0, [%ints];
                ld_kernarg_u64 $d1, [%longs];
                atomic_add_global_rlx_system_s32 $s0, [$d0], -3;
                atomic_exch_global_rlx_system_b32 $s0, [$d0+4], $s0;
                atomic_cas_global_rlx_system_b32 $s0, [$d0+8], 30, $s0;
                st_global_s32 $s0, [$d0+12];
                atomic_add_global_rlx_system_s64 $d2, [$d1], 0x100000000;
                atomic_exch_global_rlx_system_b64 $d2, [$d1+8], $d2;
                atomic_cas_global_rlx_system_b64 $d2, [$d1+16], 30, $d2;
                st_global_s64 $d2, [$d1+24];
                atomic_min_global_scar_system_s32 $s0, [$d0+16], -1;
                atomic_max_global_scar_system_s32 $s0, [$d0+20], $s0;
                atomic_min_global_scar_system_s64 $d2, [$d1+32], -1;
                atomic_max_global_scar_system_s64 $d2, [$d1+40], $d2;
                """);
        int[] ints = {10, 20, 30, 0, 5, -5};
        long[] longs = {-10, 20, 30 + (1L << 32), 0, 1L << 40, -5};
        kernel.execute(1, ints, longs);
        assertArrayEquals(new int[] {7, 10, 20, 30, -1, 5}, ints);
        long high = 1L << 32;
        assertArrayEquals(new long[] {high - 10, -10, high + 30, high + 30, -1, 1L << 40}, longs);
    }

    @Test
    void threadsShareAKernelWithBarriers() {
        InstalledKernel swap = Kernels.assemble("swap", "kernarg_u64 %values", """
                group_u32 %shared[1024];
                workitemabsid_u64 $d0, 0;
                ld_kernarg_u64 $d1, [%values];
                mad_u64 $d0, $d0, 4, $d1;
                workitemid_u32 $s0, 0;
                shl_u32 $s0, $s0, 2;
                ld_global_u32 $s1, [$d0];
                st_group_u32 $s1, [%shared][$s0];
                barrier;
                xor_b32 $s0, $s0, 4;
                ld_group_u32 $s1, [%shared][$s0];
                st_global_u32 $s1, [$d0];
                """);
        IntStream.range(0, 40).parallel().forEach(launch -> {
            int[] values = IntStream.range(0, 64).map(i -> i + launch).toArray();
            swap.execute(values.length, values);
            assertArrayEquals(IntStream.range(0, 64).map(i -> (i ^ 1) + launch).toArray(), values);
        });
    }

    @Test
    void badTextIsRefusedByName() {
        assertFails(OffloadException.class, "the HSAIL of the kernel broken is refused: okra_create_kernel failed",
                () -> Kernels.assemble("broken", "", "nonsense;\n"));
        byte[] otherEntry = "module &m:1:0:$full:$large:$default; prog kernel &other() { ret; };"
                .getBytes(StandardCharsets.US_ASCII);
        assertFails(OffloadException.class, "kernel other", () -> HsailBackend.generateKernel(otherEntry, "other"));
        assertFails(OffloadException.class, "kernel empty", () -> HsailBackend.generateKernel(new byte[0], "empty"));
        assertFails(OffloadException.class, "byte 1 is", () -> HsailBackend.generateKernel(new byte[] {9, 0, 9}, "k"));
        assertFails(NullPointerException.class, "hsail", () -> HsailBackend.generateKernel(null, "k"));
        assertFails(NullPointerException.class, "name", () -> HsailBackend.generateKernel(otherEntry, null));
    }

    @Test
    void badArgumentsAreNamedAndRunNothing() {
        int[] values = new int[1];
        Class<IllegalArgumentException> illegal = IllegalArgumentException.class;
        assertFails(illegal, "the kernel adder: it takes 2 and was given 1", () -> ADDER.execute(1, values));
        assertFails(illegal, "it takes 2 and was given 3", () -> ADDER.execute(1, values, 1, 1));
        assertFails(illegal, "no kernel takes 70000", () -> ADDER.execute(1, new Object[70_000]));
        assertFails(illegal, "argument 1 of the kernel adder is for kernarg_s32 %amount, and is of class"
                + " java.lang.Float", () -> ADDER.execute(1, values, 1f));
        for (Object wrong : new Object[] {1, "text", new int[1][1]}) {
            assertFails(illegal, "argument 0 of the kernel adder", () -> ADDER.execute(1, wrong, 1));
        }
        assertFails(NullPointerException.class, "argument 1 of the kernel adder", () -> ADDER.execute(1, values, null));
        long handle = ADDER.getHandle();
        assertFails(NullPointerException.class, "args", () -> HsailBackend.executeKernelVoid1D(handle, 1, null, 0));
        assertFails(illegal, "allocBytesPerWorkitem",
                () -> HsailBackend.executeKernelVoid1D(handle, 1, new Object[] {values, 1}, -1));
        assertEquals(0, values[0]);
    }

    @Test
    void whereParametersCannotBeCheckedOkrasFailureIsReported() {
        InstalledKernel kernel = Kernels.assemble("arrayed", "kernarg_u64 %words[4]", "");
        assertFails(OffloadException.class, "okra_execute_", () -> kernel.execute(1, 1L));
        kernel.execute(1, 1L, 2L, 3L, 4L);
    }

    @Test
    void staleAndUnknownHandlesAreToldApart() {
        InstalledKernel kernel = Kernels.assemble("idle", "", "");
        kernel.execute(1);
        kernel.invalidate();
        kernel.invalidate();
        assertFalse(kernel.isValid());
        assertFails(IllegalStateException.class, "is stale", () -> kernel.execute(1));
        assertFails(IllegalStateException.class, "stale",
                () -> HsailBackend.instance().installKernel(kernel.getHandle()));
        for (long handle : new long[] {0, -1, 1L << 40}) {
            assertFails(IllegalArgumentException.class, "no kernel has the handle",
                    () -> HsailBackend.executeKernelVoid1D(handle, 1, new Object[0], 0));
        }
    }
}
