package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An item's exception reaches the caller, whatever the JVM or the exception itself makes of its trace. */
class ShortTracesTest {
    static final class Throwing {
        /** More frames than are resumed at once, so that some must be added to the trace. */
        private static final int DEEP = 300;

        private static int overridesCalled;

        @SuppressWarnings("serial")
        private static final class Meddling extends RuntimeException {
            @Override
            public StackTraceElement[] getStackTrace() {
                overridesCalled++;
                return null;
            }

            @Override
            public void setStackTrace(StackTraceElement[] trace) {
                overridesCalled++;
            }

            @Override
            public Throwable getCause() {
                overridesCalled++;
                throw new UnsupportedOperationException();
            }
        }

        private static synchronized int fail(RuntimeException failure) {
            throw failure;
        }

        private static int descend(
                int depth, boolean fails, RuntimeException[] failure, Supplier<RuntimeException> make) {
            if (depth > 0) return descend(depth - 1, fails, failure, make) + 1;
            // The JDK's frame gets its name back as the exception leaves it.
            return fails ? Objects.requireNonNullElseGet(null, () -> fail(failure[0] = make.get())) : 0;
        }

        @SuppressWarnings("serial")
        public static void main(String[] arguments) {
            List<Supplier<RuntimeException>> makers = List.of(
                    IllegalStateException::new,
                    Meddling::new,
                    () -> new RuntimeException("unwritable", null, false, false) {},
                    () -> new RuntimeException() {
                        @Override
                        public Throwable fillInStackTrace() {
                            return this;
                        }
                    });
            int arrived = 0;
            for (Supplier<RuntimeException> make : makers) {
                int[] out = new int[64];
                RuntimeException[] failure = {null};
                try {
                    Sunda.forEach(out.length, i -> out[i] = ++out[i] + descend(DEEP, i == 41, failure, make));
                } catch (RuntimeException thrown) {
                    if (thrown == failure[0] && out[40] == DEEP + 1 && out[41] == 1) arrived++;
                }
            }
            System.out.println("arrived=" + arrived);
            System.out.println("overridesCalled=" + overridesCalled);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"-XX:+StackTraceInThrowable", "-XX:-StackTraceInThrowable", "-XX:MaxJavaStackTraceDepth=1"})
    void everyExceptionArrivesUntouched(String option, @TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.run(scratch, Throwing.class, option, "-Dsunda.device=cpu", "-Dsunda.strict=true");
        assertEquals("4", child.fact("arrived"));
        assertEquals("0", child.fact("overridesCalled"));
    }
}
