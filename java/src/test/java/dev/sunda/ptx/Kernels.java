package dev.sunda.ptx;

import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Installs kernels for tests. It needs no test library, so child JVMs use it too. */
final class Kernels {
    static final PtxBackend BACKEND = PtxBackend.instance();

    /** Adds {@code amount} to the element of each thread of a grid of up to three dimensions. */
    static final String ADD = module("""
            .visible .entry run(.param .u64 data, .param .s16 amount) {
                .reg .b32 %r<8>;
                .reg .b64 %rd<2>;
                mov.u32 %r0, 0;
            """ + addAxis("z") + addAxis("y") + addAxis("x") + """
                ld.param.u64 %rd0, [data];
                cvta.to.global.u64 %rd0, %rd0;
                mul.wide.u32 %rd1, %r0, 4;
                add.s64 %rd0, %rd0, %rd1;
                ld.param.s16 %r5, [amount];
                ld.global.u32 %r6, [%rd0];
                add.s32 %r6, %r6, %r5;
                st.global.u32 [%rd0], %r6;
                ret;
            }
            """);

    static final MethodType ADD_TYPE = MethodType.methodType(void.class, int[].class, short.class);

    /** Folds the thread's index on an axis into %r0. */
    private static String addAxis(String axis) {
        return """
                    mov.u32 %r1, %ntid.@;
                    mov.u32 %r2, %nctaid.@;
                    mov.u32 %r3, %ctaid.@;
                    mov.u32 %r4, %tid.@;
                    mad.lo.s32 %r0, %r0, %r2, %r3;
                    mad.lo.s32 %r0, %r0, %r1, %r4;
                """.replace("@", axis);
    }

    static String module(String entry) {
        return ".version 6.3\n.target sm_70\n.address_size 64\n" + entry;
    }

    static Method method(Class<?> owner, String name) {
        return Arrays.stream(owner.getDeclaredMethods()).filter(each -> each.getName().equals(name)).findAny().get();
    }

    static InstalledKernel install(Method method) {
        return BACKEND.installKernel(BACKEND.compileKernel(method, true));
    }

    static InstalledKernel install(Class<?> owner, String name) {
        return install(method(owner, name));
    }

    /** The entry must be named {@code run}. */
    static InstalledKernel install(String ptx, MethodType type) {
        return BACKEND.installKernel(PtxBackend.generateKernel(ptx.getBytes(StandardCharsets.US_ASCII), "run"), type);
    }

    private Kernels() {}
}
