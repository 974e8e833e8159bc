package dev.sunda.behaviour.launches;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.ChildJvm;
import dev.sunda.Sunda;
import dev.sunda.behaviour.data.InputsTest;
import dev.sunda.behaviour.data.MemoryTest;
import dev.sunda.behaviour.data.NestedArraysTest;
import dev.sunda.behaviour.data.ObjectGraphsTest;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.language.CatchingTest;
import dev.sunda.behaviour.language.ResumingTest;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** What native code prints, which only a JVM of its own can show. */
@Tag("behaviour")
@Tag("every-device")
@Tag("slow")
class OutputOfAJvmTest {
    @TempDir
    Path scratch;

    private ChildJvm run(Class<?> program, String... options) throws Exception {
        return ChildJvm.runLikeThisOne(scratch, program.getName(), options);
    }

    static final class FallsBack {
        private static final Object LOCK = new Object();

        public static void main(String[] arguments) {
            int[] out = new int[100];
            for (int launch = 0; launch < 5; launch++) {
                Sunda.forEach(out.length, i -> out[i] += i);
                Sunda.forEach(out.length - launch, i -> {
                    out[i]++;
                    synchronized (LOCK) {
                        out[i]++;
                    }
                });
            }
            System.out.println("first=" + out[0]);
        }
    }

    static final class LeavesOften {
        public static void main(String[] arguments) {
            int[] out = new int[1000];
            for (int launch = 0; launch < 5; launch++) {
                Sunda.forEach(out.length, i -> out[i] += Thread.holdsLock(out) ? 0 : 2);
            }
            System.out.println("first=" + out[0]);
        }
    }

    private void checkLogsOnce(Device device, Class<?> program) throws Exception {
        ChildJvm child = run(program, "-Dsunda.device=" + device);
        assertEquals("10", child.fact("first"));
        assertEquals(device.compiles() ? 1 : 0, child.log().size(), child.log()::toString);
        for (String line : child.log()) assertTrue(line.matches(".*OutputOfAJvmTest\\.java:\\d+.*"), line);
    }

    @OnEveryDevice
    void aLambdaThatFallsBackLogsOneLine(Device device) throws Exception {
        checkLogsOnce(device, FallsBack.class);
    }

    @OnEveryDevice
    void aLambdaWhoseItemsAllLeaveLogsOneLine(Device device) throws Exception {
        checkLogsOnce(device, LeavesOften.class);
    }

    static final class RunsCases {
        public static void main(String[] arguments) throws Throwable {
            List<DynamicTest> tests = Stream.of(InputsTest.class, MemoryTest.class, NestedArraysTest.class,
                            ObjectGraphsTest.class, CatchingTest.class, ResumingTest.class)
                    .flatMap(CaseSuite::casesOf)
                    .toList();
            for (DynamicTest test : tests) test.getExecutable().execute();
            System.out.println("passed=" + tests.size());
        }
    }

    /** The JVM writes its JNI warnings to standard output, where any line but the last is one fact too many. */
    @OnEveryDevice
    void checkedJniFindsNothingToWarnOf(Device device) throws Exception {
        ChildJvm child = run(RunsCases.class, "-Xcheck:jni", "-Dsunda.test.devices=" + device);
        assertEquals(Set.of("passed"), child.facts().keySet(), child.facts()::toString);
        assertEquals(List.of(), child.log().stream().filter(line -> line.contains("JNI")).toList());
    }
}
