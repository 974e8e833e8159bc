package dev.sunda.behaviour.classes;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.behaviour.harness.Assembler;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Exception tables and bootstrap methods must be those of the code that runs, whatever the class's loader offers. */
@Tag("behaviour")
@Tag("every-device")
class ClassFilesTest {
    private static final String HOST = """
            import dev.sunda.behaviour.harness.Case;
            class Host {
                static synchronized int onJvm(int v) { return v; }
                static Case make() {
                    int[] out = new int[1000];
                    return Case.of(out.length, i -> {
                        out[i]++;
                        try {
                            if (i %% 100 == 7) out[i] += ("%s" + onJvm(i)).hashCode() / (i %s 200 - 7);
                        } catch (%s e) {
                            out[i] += 50;
                        }
                    }, out).leaving(10);
                }
            }
            """;

    private static byte[] host(String text, String operator, String caught) throws IOException {
        Map<String, String> source = Map.of("Host", HOST.formatted(text, operator, caught));
        try (InputStream file = Javac.compile(source).getResourceAsStream("Host.class")) {
            return file.readAllBytes();
        }
    }

    private static byte[] host() throws IOException {
        return host("item ", "%", "ArithmeticException");
    }

    /** Defines one file, and offers another, or none, as its resource. */
    private static final class Pretender extends ClassLoader {
        private final Class<?> host;
        private final byte[] offered;

        Pretender(byte[] defined, byte[] offered) {
            super(ClassFilesTest.class.getClassLoader());
            this.host = defineClass("Host", defined, 0, defined.length);
            this.offered = offered;
        }

        @Override
        public InputStream getResourceAsStream(String path) {
            return offered == null ? null : new ByteArrayInputStream(offered);
        }

        Case make() {
            return CaseSuite.call(Case.class, host, "make");
        }
    }

    @OnEveryDevice
    void aClassWithNoResource(Device device) throws IOException {
        Supplier<Case> factory = new Pretender(host(), null)::make;
        Oracle.check(device, factory);
        // Capturing the file gives the class a new version, and so its lambda a new class. That must happen only once.
        Oracle.check(device, factory);
        assertEquals(0, Oracle.check(device, factory).kernels());
    }

    @OnEveryDevice
    void aClassThatWasRewrittenAsItWasLoaded(Device device) throws IOException {
        byte[] running = host();
        byte[][] stale = {
            host("other ", "%", "ArithmeticException"),
            host("item ", "+", "ArithmeticException"),
            host("item ", "%", "NullPointerException"),
            Arrays.copyOf(running, running.length / 2)
        };
        for (byte[] offered : stale) Oracle.check(device, new Pretender(running, offered)::make);
    }

    /** It is defined as a hidden class, whose file the JVM gives to no one. */
    static final class Catcher implements IntUnaryOperator {
        @Override
        public int applyAsInt(int v) {
            try {
                return 1000 / v;
            } catch (ArithmeticException e) {
                return -1;
            }
        }
    }

    /** Its concatenation needs the file too, though nothing reaches it. */
    static final class Divider implements IntUnaryOperator {
        @Override
        public int applyAsInt(int v) {
            int quotient = 1000 / v, never = 0;
            return never == 0 ? quotient : ("of " + v).length();
        }
    }

    private static IntUnaryOperator hidden(Class<?> model) throws IOException, ReflectiveOperationException {
        try (InputStream file = model.getResourceAsStream("ClassFilesTest$" + model.getSimpleName() + ".class")) {
            Class<?> hidden = MethodHandles.lookup().defineHiddenClass(file.readAllBytes(), true).lookupClass();
            return (IntUnaryOperator) hidden.getDeclaredConstructor().newInstance();
        }
    }

    @OnEveryDevice
    void aMethodThatCannotBeResumedCanStillThrow(Device device) throws IOException, ReflectiveOperationException {
        IntUnaryOperator divider = hidden(Divider.class);
        Oracle.check(device, () -> {
            int[] out = new int[100];
            return Case.throwing(out.length, i -> out[i] = ++out[i] + divider.applyAsInt(i - 50), out);
        });
    }

    @OnEveryDevice
    void aHiddenClassCanCatchOnlyBeforeAStore(Device device) throws IOException, ReflectiveOperationException {
        IntUnaryOperator catcher = hidden(Catcher.class);
        Oracle.check(device, () -> {
            int[] out = new int[100];
            return Case.of(out.length, i -> out[i] = catcher.applyAsInt(i), out).handingBack(1);
        });
        Supplier<Case> afterAStore = () -> {
            int[] out = new int[100];
            return Case.of(out.length, i -> out[i] = ++out[i] + catcher.applyAsInt(i), out);
        };
        Oracle.checkFallsBack(device, afterAStore);
        if (device.compiles()) {
            String reason = Oracle.refusal(device, afterAStore.get());
            assertTrue(reason.contains("exception table"), reason);
        }
    }

    /** No instruction of it is out of the reach of jumps. */
    @OnEveryDevice
    void codeThatFallsIntoItsOwnHandler(Device device) {
        Class<?> host = MemoryLoader.freshCopy(AssembledHost.class, file -> withHandler(Assembler.replace(
                file, "compute", code -> code
                        .staticField(AssembledHost.class, "flags", "[Z").load(0).op(Opcodes.ICONST_1, Opcodes.BASTORE)
                        .push(1000).load(0).push(41).op(Opcodes.ISUB, Opcodes.IDIV).store(1)
                        .op(Opcodes.ACONST_NULL, Opcodes.POP).load(1).op(Opcodes.IRETURN))));
        Oracle.check(device, () -> CaseSuite.call(Case.class, host, "make", 100).handingBack(1));
    }

    /** Makes the {@code pop} in {@code compute} the handler of all that comes before it. */
    private static byte[] withHandler(byte[] file) {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES);
        new ClassReader(file).accept(new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
                MethodVisitor method = super.visitMethod(access, name, type, signature, thrown);
                Label start = new Label(), handler = new Label();
                return !name.equals("compute") ? method : new MethodVisitor(Opcodes.ASM9, method) {
                    @Override
                    public void visitCode() {
                        visitTryCatchBlock(start, handler, handler, null);
                        visitLabel(start);
                    }

                    @Override
                    public void visitInsn(int opcode) {
                        if (opcode == Opcodes.POP) visitLabel(handler);
                        super.visitInsn(opcode);
                    }
                };
            }
        }, 0);
        return writer.toByteArray();
    }

    private static Supplier<Case> resumedIn(String members, String statements) {
        Class<?> compiled = Javac.compile(Map.of("Rest", """
                import dev.sunda.behaviour.harness.Case;
                class Rest {
                    static synchronized int onJvm(int v) { return v; }
                    %s
                    static Case make() {
                        int[] out = new int[1000];
                        byte[] bytes = new byte[1000];
                        return Case.of(out.length, i -> {
                            out[i]++;
                            if (i %% 100 == 7 && onJvm(i) > 0) { %s }
                        }, out, bytes).leaving(10);
                    }
                }
                """.formatted(members, statements))).load("Rest");
        return () -> CaseSuite.call(Case.class, compiled, "make");
    }

    @OnEveryDevice
    void patternSwitches(Device device) {
        assumeTrue(Runtime.version().feature() >= 21, "pattern switches came with JDK 21");
        String types = "sealed interface S {} enum E implements S { A, B } record R(int v) implements S {}";
        Oracle.check(device, resumedIn(types, """
                S s = i % 3 == 0 ? new R(i) : E.values()[i % 3 - 1];
                out[i] += switch (s) { case E.A -> 1; case E e -> 2; case R(int v) when v > 500 -> v; case R r -> 4; };
                """));
    }

    @OnEveryDevice
    void aLoopTooLongForShortJumps(Device device) {
        Oracle.check(device, resumedIn("", "for (int k = 0; k < 3; k++) {" + "bytes[i] += k;".repeat(600) + "}"));
    }

    @OnEveryDevice
    void aMethodTooLargeToResumeMovesTheWholeLambda(Device device) {
        Oracle.checkFallsBack(device, resumedIn("", "bytes[i] += i;".repeat(1500)));
    }
}
