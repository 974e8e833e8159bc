package dev.sunda.libraries;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Oracle;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** The lambdas of {@code java/kotlin}, as Kotlin's compiler leaves them. */
@Tag("every-device")
class KotlinTest {
    private static final Path CLASSES = Path.of(System.getProperty("basedir", "."), "../target/kotlin/classes");

    @TestFactory
    Stream<DynamicTest> lambdas() throws Exception {
        assumeTrue(Files.exists(CLASSES) || System.getenv("CI") != null, "run make kotlin-lambdas");
        ClassLoader loader = new URLClassLoader(new URL[] {CLASSES.toUri().toURL()}, getClass().getClassLoader());
        Class<?> lambdas = loader.loadClass("LambdasKt");
        return Arrays.stream(lambdas.getMethods())
                .filter(method -> method.getReturnType() == IntConsumer.class)
                .map(Method::getName)
                .sorted()
                .flatMap(name -> CaseSuite.inEachWay(name, device -> Oracle.check(device, () -> {
                    long[] out = new long[203];
                    return Case.of(out.length, CaseSuite.call(IntConsumer.class, lambdas, name, out), out)
                            .throwingIf(name.startsWith("throws"));
                })));
    }
}
