import dev.sunda.Sunda;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.function.IntConsumer;

/** Makes its first launch after native code has changed its thread's rounding. */
public class RoundsUpwards {
    private static final int ITEMS = 1 << 20;
    private static final int FE_UPWARD = System.getProperty("os.arch").equals("amd64") ? 0x800 : 1 << 22;

    public static void main(String[] arguments) throws Throwable {
        float[] out = new float[ITEMS];
        // The compiler folds the second quotient.
        IntConsumer body = i -> out[i] = i % 2 == 0 ? reciprocal(i) : reciprocal(25);
        for (int i = 0; i < ITEMS; i++) body.accept(i);
        float[] nearest = out.clone();

        Linker linker = Linker.nativeLinker();
        var type = FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT);
        linker.downcallHandle(linker.defaultLookup().find("fesetround").orElseThrow(), type).invokeExact(FE_UPWARD);
        boolean isRight = true;
        for (int launch = 0; launch < 10; launch++) {
            Arrays.fill(out, 0);
            Sunda.forEach(ITEMS, body);
            isRight &= Arrays.equals(nearest, out);
        }
        System.out.println("roundsAsJava=" + isRight);
        System.out.println("keepsItsOwnMode=" + (reciprocal(25 + arguments.length) > nearest[1]));
    }

    private static float reciprocal(float x) {
        return 1 / x;
    }
}
