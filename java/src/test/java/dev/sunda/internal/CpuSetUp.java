package dev.sunda.internal;

import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.MemoryLoader;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/**
 * How the CPU compiles while a test runs.
 *
 * @param registerBits as for {@link Native#imitate}
 * @param tunedAbove as for {@link Native#tuneAtOnce}
 */
record CpuSetUp(int registerBits, int tunedAbove) {
    static final int OWN_REGISTERS = -1, NEVER = Integer.MAX_VALUE;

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

    /** Those of the tests that are for the CPU. */
    Stream<DynamicTest> around(Stream<DynamicTest> tests) {
        return tests.filter(test -> test.getDisplayName().endsWith(" on cpu"))
                .map(test -> DynamicTest.dynamicTest(test.getDisplayName(), () -> run(() -> execute(test))));
    }

    void run(Runnable launches) {
        NativeLibrary.load(true);
        Native.imitate(registerBits, registerBits == 512);
        Native.tuneAtOnce(tunedAbove);
        try {
            launches.run();
        } finally {
            Native.imitate(OWN_REGISTERS, false);
            Native.tuneAtOnce(NEVER);
        }
    }

    private static void execute(DynamicTest test) {
        try {
            test.getExecutable().execute();
        } catch (Throwable failure) {
            throw new AssertionError(failure.getMessage(), failure);
        }
    }
}
