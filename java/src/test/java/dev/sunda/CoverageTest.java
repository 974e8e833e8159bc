package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Usage;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.function.IntUnaryOperator;
import org.jacoco.agent.rt.RT;
import org.junit.jupiter.api.io.TempDir;

/** Under JaCoCo's agent lambdas still compile, and set the very probes that a plain loop sets. */
class CoverageTest {
    /** It is loaded as a class of Java 8, whose probes are kept in a field. */
    public static final class Old implements IntUnaryOperator {
        @Override
        public int applyAsInt(int v) {
            return v < 0 ? -v : v % 3 == 0 ? v / 3 : v + 1;
        }
    }

    interface Shape {
        default int corners(int v) {
            return v > 5000 ? 0 : v & 3;
        }
    }

    /** Every class but the driver's own is compared. */
    static final class Work implements Shape {
        static IntConsumer body(int[] out, IntUnaryOperator old) {
            Shape shape = new Work();
            return i -> {
                for (int k = 0; k < i % 4; k++) out[i] += shape.corners(i + k);
                if (i > 5000) out[i] = -1;
                try {
                    out[i] += old.applyAsInt(i) + 1000 / (i - 41) + (int) Math.cbrt(i * 8 + 0.5);
                } catch (ArithmeticException e) {
                    out[i] += i == 41 ? 7 : 8;
                }
            };
        }

        static long sum(int[] values) {
            return Sunda.reduceLong(values.length, 0, i -> values[i], (a, b) -> a + b);
        }
    }

    static final class Driver {
        private static String probesOf(Class<?>... classes) throws ReflectiveOperationException {
            StringBuilder text = new StringBuilder();
            for (Class<?> each : classes) {
                for (Method method : each.getDeclaredMethods()) {
                    if (!method.getName().equals("$jacocoInit")) continue;
                    method.setAccessible(true);
                    for (boolean hit : (boolean[]) method.invoke(null, new Object[method.getParameterCount()])) {
                        text.append(hit ? 'x' : '-');
                    }
                    text.append('/');
                }
            }
            return text.toString();
        }

        public static void main(String[] arguments) throws Exception {
            String name = Driver.class.getName().replace("Driver", "Old");
            byte[] file;
            try (InputStream in = Driver.class.getResourceAsStream("CoverageTest$Old.class")) {
                file = in.readAllBytes();
            }
            file[7] = 52;
            Class<?> old = new MemoryLoader(Map.of(name, file)).load(name);
            Device device = new Device(System.getProperty("sunda.device"));
            // The second launch has the first one's kernel, and probes that have been cleared since.
            for (String run : new String[] {"first", "second", "loop"}) {
                RT.getAgent().reset();
                int[] out = new int[1000];
                IntConsumer body = Work.body(out, (IntUnaryOperator) old.getConstructor().newInstance());
                if (run.equals("loop")) {
                    for (int i = 0; i < out.length; i++) body.accept(i);
                } else {
                    Usage usage = Usage.of(device, () -> Sunda.forEach(out.length, body));
                    System.out.println(run + ".handedBack=" + usage.handedBack());
                }
                System.out.println(run + "=" + probesOf(Work.class, Shape.class, old) + Arrays.hashCode(out));
                if (run.equals("loop")) System.out.println("sum=" + (Work.sum(out) == Arrays.stream(out).sum()));
            }
        }
    }

    @OnEveryDevice
    void kernelsRecordWhatTheJvmRecords(Device device, @TempDir Path scratch) throws Exception {
        assumeTrue(device.compiles(), "the JVM sets its own probes");
        String agent = "-javaagent:" + ChildJvm.jarOf(RT.class) + "=output=none,inclnolocationclasses=true";
        ChildJvm child = ChildJvm.runLikeThisOne(
                scratch, Driver.class.getName(), agent, "-Dsunda.device=" + device, "-Dsunda.strict=true");
        String expected = child.fact("loop");
        assertTrue(expected.matches("([-x]*x[-x]*/){3}.*") && expected.contains("x-"), expected);
        assertEquals(expected, child.fact("first"));
        assertEquals(expected, child.fact("second"));
        assertEquals("1", child.fact("second.handedBack"));
        assertEquals("true", child.fact("sum"));
    }
}
