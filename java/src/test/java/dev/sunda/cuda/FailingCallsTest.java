package dev.sunda.cuda;

import static dev.sunda.cuda.Simulated.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.OffloadException;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.FailingCalls;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.ptx.PtxBackend;
import java.lang.invoke.MethodType;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** A slice of what {@code make test-driver-failures} does to the whole suite, and proof that its checks can fail. */
@Tag("ptx-only")
class FailingCallsTest {
    private static final Device PTX = new Device("ptx");

    @BeforeAll
    static void failCalls() {
        String simulator = System.getProperty("sunda.test.cuda.simulator");
        assumeTrue(simulator.equals(System.getProperty("sunda.cuda.library")), "it needs the simulator's controls");
        System.setProperty(FailingCalls.PROPERTY, "true");
    }

    @AfterAll
    static void stopFailingCalls() {
        System.clearProperty(FailingCalls.PROPERTY);
    }

    @TestFactory
    Stream<DynamicTest> aSliceOfTheSuite() throws ClassNotFoundException {
        return Stream.of(
                        Class.forName("dev.sunda.behaviour.data.NestedArraysTest"),
                        Class.forName("dev.sunda.behaviour.language.CatchingTest"))
                .flatMap(CaseSuite::casesOf);
    }

    @Test
    void theOracleLaunchesTwiceMoreForEachCall() {
        List<int[]> outputs = new ArrayList<>();
        Oracle.check(PTX, () -> {
            int[] out = new int[20];
            outputs.add(out);
            return Case.of(10, i -> out[2 * i] += i, out);
        });
        // Those that failed in the push, the upload, the kernel, the download or the wait. The pop comes too late.
        assertEquals(5, outputs.stream().filter(out -> out[18] == 0).count());
    }

    private static String complaint(Consumer<OffloadException> onFailure) {
        int[] out = new int[10];
        Runnable launch = () -> {
            try {
                PTX.forEach(out.length, i -> out[i] += i);
            } catch (OffloadException failure) {
                onFailure.accept(failure);
            }
        };
        launch.run();
        return assertThrows(AssertionError.class, () -> FailingCalls.inTurn(out.length, launch)).getMessage();
    }

    @Test
    void aFailureThatIsSwallowedOrNotNamedIsNoticed() {
        assertContains("cuLaunchKernel failed, and nothing was thrown", complaint(failure -> {}));
        assertContains("no exception names cuCtxPushCurrent_v2", complaint(failure -> {
            throw new AssertionError("it threw", new OffloadException("something went wrong"));
        }));
    }

    @Test
    void aLeakIsNoticed() {
        byte[] text = ".version 6.3\n.target sm_70\n.address_size 64\n.visible .entry run() { ret; }"
                .getBytes(StandardCharsets.US_ASCII);
        List<Long> leaked = new ArrayList<>();
        assertContains("a leak", complaint(failure -> {
            leaked.add(PtxBackend.generateKernel(text, "run"));
            throw new AssertionError("it threw", failure);
        }));
        leaked.forEach(handle ->
                PtxBackend.instance().installKernel(handle, MethodType.methodType(void.class)).invalidate());
    }
}
