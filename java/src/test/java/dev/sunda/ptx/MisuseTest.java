package dev.sunda.ptx;

import static dev.sunda.cuda.Simulated.assertContains;
import static dev.sunda.ptx.Expect.assertFails;
import static dev.sunda.ptx.Kernels.BACKEND;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.OffloadException;
import java.lang.invoke.MethodType;
import java.lang.ref.WeakReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Wrong arguments, methods that do not compile, and kernels that are gone. */
@Tag("ptx-too")
class MisuseTest {
    private static final MethodType GET = MethodType.methodType(int.class, int[].class, int.class);

    static int get(int[] array, int index) {
        return array[index];
    }

    int constant() {
        return 1;
    }

    @Test
    void argumentsMustFitTheParameters() {
        InstalledKernel get = install("get"), constant = install("constant");
        Class<IllegalArgumentException> illegal = IllegalArgumentException.class;
        assertFails(illegal, "it takes 2 and was given 1", () -> get.executeVarargs(new int[1]));
        assertFails(illegal, "it takes 2 and was given 3", () -> get.executeVarargs(new int[1], 0, 0));
        assertFails(illegal, "type int[], and was given byte[]", () -> get.executeVarargs(new byte[4], 0));
        assertFails(illegal, "type int, and was given java.lang.Long", () -> get.executeVarargs(new int[1], 0L));
        assertFails(illegal, "type int, and was given null", () -> get.executeVarargs(new int[1], null));
        assertFails(illegal, "counting the receiver", constant::executeVarargs);
        assertFails(illegal, "the receiver of", () -> constant.executeVarargs("text"));
        assertFails(NullPointerException.class, "receiver", () -> constant.executeVarargs((Object) null));
    }

    @Test
    void theLaunchFunctionChecksABufferForItself() {
        long handle = install("get").getHandle();
        assertEquals(8, withType(handle, GET).executeVarargs(new int[] {8}, 0));
        InstalledKernel otherClass = withType(handle, GET.changeParameterType(0, Object.class));
        assertFails(IllegalArgumentException.class, "must be of class [I", () -> otherClass.executeVarargs("text", 0));
        InstalledKernel noReference = withType(handle, GET.changeParameterType(0, long.class));
        assertFails(
                IllegalArgumentException.class,
                "takes 24 bytes with references at [0] and a result of 4 bytes, but was given 24 bytes with"
                        + " references at []",
                () -> noReference.executeVarargs(12345L, 0));
    }

    static void warpOnALong(@Warp long index) {}

    static void parallelOverAnInt(@ParallelOver int count) {}

    static synchronized void locked() {}

    static long asksTheTime() {
        return System.nanoTime();
    }

    static long seldomAsksTheTime(boolean asks) {
        return asks ? System.nanoTime() : 0;
    }

    @Test
    void saysWhyAMethodCannotBeAKernel() {
        assertFails(IllegalArgumentException.class, "@Warp is for an int", () -> install("warpOnALong"));
        assertFails(IllegalArgumentException.class, "@ParallelOver is for an", () -> install("parallelOverAnInt"));
        assertFails(OffloadException.class, "the synchronized method", () -> install("locked"));
        assertFails(OffloadException.class, "the abstract method", () -> Kernels.install(Runnable.class, "run"));
        OffloadException refusal = assertFails(OffloadException.class, "nanoTime", () -> install("asksTheTime"));
        assertContains("MisuseTest.asksTheTime(MisuseTest.java:", refusal.getMessage());
        assertFails(NullPointerException.class, "method", () -> BACKEND.compileKernel(null, true));
    }

    @Test
    void aThreadThatReachesCodeThatDoesNotCompileIsReported() {
        InstalledKernel kernel = install("seldomAsksTheTime");
        assertEquals(0L, kernel.executeVarargs(false));
        assertFails(OffloadException.class, "nanoTime", () -> kernel.executeVarargs(true));
    }

    @Test
    void onlyALoadedKernelCanBeInstalled() {
        CompiledKernel compiled = BACKEND.compileKernel(Kernels.method(MisuseTest.class, "get"), false);
        assertEquals(0, compiled.getHandle());
        assertContains(".entry " + compiled.getName(), compiled.getPtx());
        assertFails(IllegalArgumentException.class, "makeBinary", () -> BACKEND.installKernel(compiled));
    }

    @Test
    void aCompiledMethodCannotBeInstalledByItsHandle() {
        CompiledKernel compiled = BACKEND.compileKernel(Kernels.method(MisuseTest.class, "get"), true);
        long handle = compiled.getHandle();
        assertFails(IllegalArgumentException.class, "its CompiledKernel", () -> BACKEND.installKernel(handle, GET));
        assertEquals(4, BACKEND.installKernel(compiled).executeVarargs(new int[] {4}, 0));
    }

    @Test
    void aHandleIsStaleForGoodOnceItsKernelIsInvalidated() {
        CompiledKernel compiled = BACKEND.compileKernel(Kernels.method(MisuseTest.class, "get"), true);
        InstalledKernel kernel = BACKEND.installKernel(compiled);
        assertTrue(kernel.isValid());
        kernel.invalidate();
        kernel.invalidate();
        assertNotEquals(kernel.getHandle(), install("get").getHandle());
        assertFalse(kernel.isValid());
        assertFails(IllegalStateException.class, "stale", () -> kernel.executeVarargs(new int[1], 0));
        assertFails(IllegalStateException.class, "stale", () -> BACKEND.installKernel(compiled));
        for (long handle : new long[] {0, 1, -1, Long.MAX_VALUE}) {
            assertFails(IllegalArgumentException.class, "no kernel has", () -> BACKEND.installKernel(handle, GET));
        }
    }

    @Test
    void installingKeepsValidKernelsAliveAndPrunesTheOthers() {
        WeakReference<InstalledKernel> valid = new WeakReference<>(install("get"));
        WeakReference<InstalledKernel> invalid = new WeakReference<>(install("get"));
        invalid.get().invalidate();
        install("constant");
        System.gc();
        assertNull(invalid.get());
        assertEquals(3, valid.get().executeVarargs(new int[] {3}, 0));
    }

    @Test
    @Timeout(120)
    void aKernelThatIsNeitherInstalledNorReachableIsUnloaded() throws InterruptedException {
        long handle = BACKEND.compileKernel(Kernels.method(MisuseTest.class, "get"), true).getHandle();
        InstalledKernel probe = withType(handle, GET);
        while (probe.isValid()) {
            System.gc();
            Thread.sleep(10);
        }
    }

    /** It does not keep the kernel alive, and launches with whatever buffer the type gives. */
    private static InstalledKernel withType(long handle, MethodType type) {
        return new InstalledKernel(handle, Signature.of(type), null);
    }

    private static InstalledKernel install(String name) {
        return Kernels.install(MisuseTest.class, name);
    }
}
