package dev.sunda.ptx;

import static dev.sunda.cuda.Simulated.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.ChildJvm;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;

/** Calls the launch function as foreign code does. */
@Tag("ptx-too")
class DowncallTest {
    @Test
    @EnabledForJreRange(min = JRE.JAVA_22, disabledReason = "downcalls need JDK 22")
    void launchesWithPrimitivesAndNoEnv(@TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.runSource(
                scratch,
                Path.of(DowncallTest.class.getResource("Downcalls.java").toURI()),
                "-Xcheck:jni",
                "--enable-native-access=ALL-UNNAMED",
                "-Dsunda.cuda.library=" + System.getProperty("sunda.cuda.library"));
        Map<String, String> results = Map.of(
                "own", "fffffff7",
                "mix", Long.toHexString(Double.doubleToLongBits(998)),
                "narrow", "fe",
                "afterwards", "fffffffa");
        Map<String, String> failures = Map.of(
                "throws", "ArithmeticException: / by zero",
                "handle", "no kernel has the handle",
                "size", "takes 32 bytes",
                "negativeSize", "bufferSize cannot be -8",
                "nullBuffer", "is null",
                "returnSize", "encodedReturnSize is 3",
                "references", "needs a JNIEnv",
                "destroyed", "OffloadException: the CUDA context has been destroyed");
        results.forEach((key, bits) -> assertEquals(bits, child.fact(key), key));
        failures.forEach((key, message) -> {
            assertTrue(child.fact(key).startsWith("0 "), child.fact(key));
            assertContains(message, child.fact(key));
            assertContains(message, child.log().toString());
        });
        assertEquals(results.size() + failures.size(), child.facts().size(), child.facts()::toString);
    }
}
