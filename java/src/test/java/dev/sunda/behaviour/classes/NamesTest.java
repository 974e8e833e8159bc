package dev.sunda.behaviour.classes;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.objectweb.asm.Opcodes.*;

import dev.sunda.ChildJvm;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.OnEveryDevice;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;

/** The JVM allows almost any text as a name. None of it may reach a device's text, or steer a dump's path. */
@Tag("behaviour")
@Tag("every-device")
class NamesTest {
    private static final String MARK = "Zq9";

    private static final Map<String, String> NAMES = Map.of(
            "scripts", "Größe計算ᚠשלום\uD835\uDC9C",
            "syntax", "\"*}\n@%&$ -rf \\\r{ret\t`'",
            "odd units", "\0\u202E\uFFFF",
            "length", "ж".repeat(30_000));

    @TestFactory
    Stream<DynamicTest> names(@TempDir Path scratch) {
        return NAMES.keySet().stream().sorted().flatMap(kind -> CaseSuite.onEveryDevice(kind, device -> {
            try {
                check(device, NAMES.get(kind) + MARK, Files.createTempDirectory(scratch, "dump"));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException(e);
            }
        }));
    }

    /** It is no text at all, so the compiler cannot look it up, and the JVM takes the items. */
    @OnEveryDevice
    void halfOfASurrogatePair(Device device) throws ReflectiveOperationException {
        int[] out = new int[5];
        IntConsumer body = body("\uD800", out);
        device.select(false, () -> assertThrows(ArithmeticException.class, () -> Sunda.forEach(5, body)));
        assertArrayEquals(new int[] {-3, -4, -6, -12, 1}, out);
    }

    @OnEveryDevice
    void aNameBreaksNoLineOfTheLogOrOfAnExplanation(Device device, @TempDir Path scratch) throws Exception {
        assumeTrue(device.name().equals("cpu"), "all devices share the log");
        ChildJvm child = ChildJvm.run(scratch, List.of(ChildJvm.JAR, ChildJvm.jarOf(ClassWriter.class)),
                Map.of("SUNDA_LOG", "info"), Logged.class, "-Dsunda.device=cpu");
        assertEquals("Lambda: two lines", child.fact("heading"));
        assertTrue(child.log().get(0).contains("compiled two lines"), child.log()::toString);
    }

    static final class Logged {
        public static void main(String[] arguments) throws ReflectiveOperationException {
            System.out.println("heading=" + Sunda.explain(body("two\nlines", new int[4])).lines().toList().get(0));
        }
    }

    private static IntConsumer body(String name, int[] out) throws ReflectiveOperationException {
        Class<?> type = new MemoryLoader(Map.of(name, assemble(name))).load(name);
        IntConsumer body = (IntConsumer) type.getConstructor().newInstance();
        type.getField(name).set(body, out);
        return body;
    }

    private static void check(Device device, String name, Path dump) throws IOException, ReflectiveOperationException {
        int[] out = new int[5];
        IntConsumer body = body(name, out);
        Device.withProperty("sunda.dump", dump.toString(), () -> {
            StackTraceElement top = assertThrows(ArithmeticException.class, () -> device.forEach(5, body))
                    .getStackTrace()[0];
            assertEquals(List.of(name, name), List.of(top.getClassName(), top.getMethodName()));
        });
        assertArrayEquals(new int[] {-3, -4, -6, -12, 1}, out);

        try (Stream<Path> files = Files.list(dump)) {
            List<Path> dumped = files.toList();
            assertEquals(device.compiles() ? 2 : 0, dumped.size());
            for (Path file : dumped) {
                assertTrue(file.getFileName().toString().matches("\\w{1,80}[-0-9]+[.][a-z]+"), file.toString());
                String text = Files.readString(file);
                if (file.toString().endsWith(".ir")) {
                    assertTrue(text.chars().noneMatch(unit -> unit != '\n' && Character.isISOControl(unit)));
                } else {
                    assertFalse(text.contains(MARK));
                }
            }
        }
    }

    /** A class, its field, its source file and its method have one name. It sets 1, and then 12 / (i - 4). */
    private static byte[] assemble(String name) {
        ClassWriter type = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        type.visit(V17, ACC_PUBLIC, name, null, "java/lang/Object", new String[] {"java/util/function/IntConsumer"});
        type.visitSource(name, null);
        type.visitField(ACC_PUBLIC, name, "[I", null, null);

        MethodVisitor constructor = type.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
        constructor.visitVarInsn(ALOAD, 0);
        constructor.visitMethodInsn(INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
        end(constructor);

        MethodVisitor accept = type.visitMethod(ACC_PUBLIC, "accept", "(I)V", null, null);
        accept.visitVarInsn(ALOAD, 0);
        accept.visitFieldInsn(GETFIELD, name, name, "[I");
        accept.visitVarInsn(ILOAD, 1);
        accept.visitMethodInsn(INVOKESTATIC, name, name, "([II)V", false);
        end(accept);

        MethodVisitor work = type.visitMethod(ACC_STATIC, name, "([II)V", null, null);
        Label start = new Label();
        work.visitLabel(start);
        work.visitLineNumber(1, start);
        work.visitVarInsn(ALOAD, 0);
        work.visitVarInsn(ILOAD, 1);
        List.of(DUP2, ICONST_1, IASTORE).forEach(work::visitInsn);
        work.visitIntInsn(BIPUSH, 12);
        work.visitVarInsn(ILOAD, 1);
        List.of(ICONST_4, ISUB, IDIV, IASTORE).forEach(work::visitInsn);
        end(work);
        return type.toByteArray();
    }

    private static void end(MethodVisitor method) {
        method.visitInsn(RETURN);
        method.visitMaxs(0, 0);
    }
}
