package dev.sunda.behaviour.language;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.MemoryLoader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.eclipse.jdt.core.compiler.batch.BatchCompiler;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;

/** Cases from the rest of the suite, in class files that are not as javac leaves them. */
@Tag("behaviour")
@Tag("every-device")
@Tag("one-jdk")
@Tag("slow")
class OtherCompilersTest {
    private static final String PACKAGE = OtherCompilersTest.class.getPackageName();
    private static final Path SOURCES =
            Path.of(System.getProperty("basedir", "."), "src/test/java", PACKAGE.replace('.', '/'));

    /** The Eclipse compiler tests a loop's condition at the bottom, and lays out switches and handlers its own way. */
    @TestFactory
    Stream<DynamicTest> compiledByEcj(@TempDir Path output) throws IOException {
        List<Class<?>> suites = List.of(BranchesTest.class, LoopsTest.class, ExpressionsTest.class, CatchingTest.class,
                SwitchesTest.class, LambdasTest.class, ResumedCodeTest.class);
        List<String> arguments = new ArrayList<>(List.of("-17", "-nowarn", "-proc:none", "-d", output.toString(),
                "-classpath", System.getProperty("java.class.path")));
        for (Class<?> suite : suites) arguments.add(SOURCES.resolve(suite.getSimpleName() + ".java").toString());
        StringWriter messages = new StringWriter();
        PrintWriter log = new PrintWriter(messages);
        assertTrue(BatchCompiler.compile(arguments.toArray(String[]::new), log, log, null), messages::toString);

        Map<String, byte[]> classes = new HashMap<>();
        try (Stream<Path> files = Files.list(output.resolve(PACKAGE.replace('.', '/')))) {
            for (Path file : files.toList()) {
                String name = file.getFileName().toString().replace(".class", "");
                classes.put(PACKAGE + "." + name, Files.readAllBytes(file));
            }
        }
        MemoryLoader loader = new MemoryLoader(classes);
        return suites.stream().flatMap(suite -> CaseSuite.casesOf(loader.load(suite.getName())));
    }

    /** These suites need frames, which now have no file and no line. */
    @TestFactory
    Stream<DynamicTest> withoutDebugTables() {
        return Stream.of(ResumingTest.class, CatchingTest.class, LambdasTest.class)
                .flatMap(suite -> CaseSuite.casesOf(MemoryLoader.freshCopy(suite, OtherCompilersTest::strip)));
    }

    private static byte[] strip(byte[] file) {
        ClassWriter writer = new ClassWriter(0);
        new ClassReader(file).accept(writer, ClassReader.SKIP_DEBUG);
        return writer.toByteArray();
    }
}
