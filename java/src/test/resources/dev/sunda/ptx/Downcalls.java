import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.sunda.ptx.PtxBackend;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Calls the launch function with no JNIEnv, and prints each outcome. It needs JDK 22, so it runs as source. */
public class Downcalls {
    static final String SUBTRACT = """
            .version 6.3
            .target sm_70
            .address_size 64
            .visible .entry subtract(.param .s32 a, .param .s16 b, .param .u64 result) {
                .reg .b32 %r<2>;
                .reg .b64 %rd0;
                ld.param.s32 %r0, [a];
                ld.param.s16 %r1, [b];
                ld.param.u64 %rd0, [result];
                sub.s32 %r0, %r0, %r1;
                st.global.s32 [%rd0], %r0;
                ret;
            }
            """;

    static final PtxBackend BACKEND = PtxBackend.instance();
    static final MethodHandle LAUNCH = Linker.nativeLinker().downcallHandle(
            MemorySegment.ofAddress(PtxBackend.getLaunchKernelAddress()),
            FunctionDescriptor.of(
                    JAVA_LONG, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_INT, JAVA_INT,
                    JAVA_LONG, JAVA_LONG, JAVA_INT));

    static double mix(int a, short b, double c, long d) {
        return a + b + Math.exp(c) + d;
    }

    static byte divide(int a, short b) {
        return (byte) (a / b);
    }

    public static void main(String[] args) throws Throwable {
        long own = PtxBackend.generateKernel(SUBTRACT.getBytes(StandardCharsets.US_ASCII), "subtract");
        long mix = install("mix"), divide = install("divide");
        MemorySegment buffer = Arena.global().allocate(32, 8);
        buffer.set(JAVA_INT, 0, -6);
        buffer.set(JAVA_SHORT, 4, (short) 3);
        buffer.set(JAVA_DOUBLE, 8, 0);
        buffer.set(JAVA_LONG, 16, 1000);
        long address = buffer.address();
        launch("own", own, address, 16, 0, 4);
        launch("mix", mix, address, 32, 0, 8);
        launch("narrow", divide, address, 16, 0, 1);
        buffer.set(JAVA_SHORT, 4, (short) 0);
        launch("throws", divide, address, 16, 0, 1);
        launch("handle", address, address, 16, 0, 1);
        launch("size", mix, address, 24, 0, 8);
        launch("negativeSize", own, address, -8, 0, 0);
        launch("nullBuffer", own, 0, 16, 0, 4);
        launch("returnSize", own, address, 16, 0, 3);
        launch("references", own, address, 16, 1, 4);
        launch("afterwards", own, address, 16, 0, 4);
        PtxBackend.destroyContext();
        launch("destroyed", own, address, 16, 0, 4);
    }

    static long install(String name) {
        var method = Arrays.stream(Downcalls.class.getDeclaredMethods()).filter(each -> each.getName().equals(name));
        return BACKEND.installKernel(BACKEND.compileKernel(method.findAny().get(), true)).getHandle();
    }

    static void launch(String key, long kernel, long buffer, int size, int objects, int returnSize) throws Throwable {
        long bits = (long) LAUNCH.invokeExact(
                MemorySegment.NULL, kernel, 1, 1, 1, buffer, size, objects, 0L, 0L, returnSize);
        String failure = BACKEND.takeLaunchFailure().map(thrown -> " " + thrown).orElse("");
        System.out.println(key + "=" + Long.toHexString(bits) + failure);
    }
}
