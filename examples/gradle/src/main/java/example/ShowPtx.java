package example;

import dev.sunda.ptx.PtxBackend;
import java.lang.reflect.Method;

/** Prints a method's code for NVIDIA cards. With {@code -Dgraal.ptx.omitDeviceInit} that needs no card or driver. */
public final class ShowPtx {
    static double square(double x) {
        return x * x;
    }

    public static void main(String[] args) throws NoSuchMethodException {
        PtxBackend backend = PtxBackend.instance();
        Method square = ShowPtx.class.getDeclaredMethod("square", double.class);
        System.out.println("initialised: " + backend.isDeviceInitialized());
        System.out.println(backend.compileKernel(square, true).getPtx());
    }
}
