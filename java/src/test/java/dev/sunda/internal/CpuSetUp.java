package dev.sunda.internal;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.internal.loader.NativeLibrary;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.opentest4j.TestAbortedException;

/**
 * How the CPU compiles while a test runs.
 *
 * @param registerBits as for {@link Native#imitate}
 * @param tunedAbove as for {@link Native#tuneAtOnce}
 */
record CpuSetUp(int registerBits, int tunedAbove) {
    static final int OWN_REGISTERS = -1, NEVER = Integer.MAX_VALUE;
    static final CpuSetUp USUAL = new CpuSetUp(OWN_REGISTERS, NEVER);

    static CpuSetUp imitating(int registerBits) {
        return new CpuSetUp(registerBits, NEVER);
    }

    /** The cases of these behaviour suites, in classes that have no kernels yet. */
    static Stream<DynamicTest> freshCases(List<String> suites) {
        return suites.stream().flatMap(suite -> {
            try {
                return CaseSuite.casesOf(MemoryLoader.freshCopy(Class.forName("dev.sunda.behaviour." + suite)));
            } catch (ClassNotFoundException e) {
                throw new IllegalStateException(e);
            }
        });
    }

    /** Those of the tests that are for the CPU. If they are to be tuned, a last one asserts that they were. */
    Stream<DynamicTest> around(Stream<DynamicTest> tests) {
        TunedShare share = new TunedShare(tunedAbove);
        Stream<DynamicTest> own = tests.filter(test -> test.getDisplayName().endsWith(" on cpu"))
                .map(test -> DynamicTest.dynamicTest(test.getDisplayName(), () -> {
                    share.begin();
                    try {
                        within(() -> execute(test));
                    } finally {
                        share.end();
                    }
                }));
        return tunedAbove == NEVER
                ? own
                : Stream.concat(own, Stream.of(DynamicTest.dynamicTest("tuned variants ran", share::assertMost)));
    }

    /** If the launches are to be tuned, it asserts that a tuned variant ran. */
    void run(Runnable launches) {
        long before = TunedShare.tunedItems();
        within(launches);
        assertTrue(tunedAbove == NEVER || TunedShare.tunedItems() > before, "no tuned variant ran");
    }

    void apply() {
        NativeLibrary.load(true);
        Native.imitate(registerBits, registerBits == 512);
        Native.tuneAtOnce(tunedAbove);
    }

    private void within(Runnable launches) {
        apply();
        try {
            launches.run();
        } finally {
            USUAL.apply();
        }
    }

    private static void execute(DynamicTest test) {
        try {
            test.getExecutable().execute();
        } catch (TestAbortedException skipped) {
            throw skipped;
        } catch (Throwable failure) {
            throw new AssertionError(failure.getMessage(), failure);
        }
    }
}
