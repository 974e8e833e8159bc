package dev.sunda.behaviour.classes;

import static org.junit.jupiter.api.Assertions.assertThrowsExactly;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.FieldVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Code that was compiled against one version of a library and runs with another links as on the JVM, or fails so. */
@Tag("behaviour")
@Tag("every-device")
class LinkingTest implements Opcodes {
    /** A statement for one item, after a store, and what the JVM throws for it, or null. */
    private record Use(String statement, Class<? extends LinkageError> error) {}

    /** Each {@code «a|b»} is {@code a} when the host is compiled, and {@code b} when it runs. */
    private static final List<String> LIBRARY = List.of("""
            public class Lib {
                public «|final» int nowFinal = 1;
                public static «|final» long nowFinalStatic = 2;
                «public|private» int nowPrivate;
                «public|» static int nowOfPackage;
                «public|protected» int nowProtected;
                protected int inherited = 4;
                protected static int inheritedStatic = 5;
                public «|static» int nowStatic;
                «public int gone;|»
                public volatile short narrow;
                public Optional optional;
                public Lib() {}
                public Lib(long v) {}
                «public|private» Lib(int v) {}
                «public|private» int nowPrivate() { return 1; }
                «public|» static int nowOfPackage() { return 1; }
                «public|protected» int nowProtected() { return 1; }
                protected int inherited() { return 6; }
                public «static|» int nowVirtual() { return 1; }
                public static Optional option(Optional given) { return given; }
                public static Object hidden() { return new NowHidden(); }
            }
            """,
            "public class Heir extends Lib { public Heir() {} «public Heir(long v) {}|» }",
            "«public|» class NowHidden { public static int one() { return 1; } }",
            "public «|abstract» class NowAbstract {}",
            "public «class|interface» NowFace { public static int one() { return 1; } }",
            "public «interface|class» NowClass { public static int one() { return 1; } }",
            "public interface Face { int get(); }",
            "public class Faithful implements Face { public int get() { return 1; } }",
            "public class Lapsed «implements Face|» { public int get() { return 2; } }",
            "public interface Grown { «default|» int get() «{ return 1; }|;»"
                    + " «default|» void put(int a, long b) «{}|;» }",
            "public class Optional {}");

    private static final List<Use> USES = List.of(
            new Use("lib.nowFinal = i;", IllegalAccessError.class),
            new Use("Lib.nowFinalStatic = i;", IllegalAccessError.class),
            new Use("madeFinal = i;", IllegalAccessError.class),
            new Use("host.madeFinalToo = i;", IllegalAccessError.class),
            new Use("out[i] = lib.nowPrivate;", IllegalAccessError.class),
            new Use("Lib.nowOfPackage = i;", IllegalAccessError.class),
            new Use("out[i] = heir.nowProtected;", IllegalAccessError.class),
            new Use("out[i] = lib.nowStatic;", IncompatibleClassChangeError.class),
            new Use("out[i] = lib.gone;", NoSuchFieldError.class),
            new Use("out[i] = lib.nowPrivate();", IllegalAccessError.class),
            new Use("out[i] = Lib.nowOfPackage();", IllegalAccessError.class),
            new Use("out[i] = heir.nowProtected();", IllegalAccessError.class),
            new Use("out[i] = Lib.nowVirtual();", IncompatibleClassChangeError.class),
            new Use("new Lib(i);", IllegalAccessError.class),
            new Use("new Heir(1L);", NoSuchMethodError.class),
            new Use("new NowAbstract();", InstantiationError.class),
            new Use("out[i] = NowHidden.one();", IllegalAccessError.class),
            new Use("out[i] = new NowHidden[2][].length;", IllegalAccessError.class),
            new Use("out[i] = Lib.hidden() instanceof NowHidden ? 1 : 2;", IllegalAccessError.class),
            new Use("out[i] = NowFace.one();", IncompatibleClassChangeError.class),
            new Use("out[i] = NowClass.one();", IncompatibleClassChangeError.class),
            new Use("out[i] = (i % 2 == 0 ? faithful : lapsed).get();", IncompatibleClassChangeError.class),
            new Use("out[i] = behind.get();", AbstractMethodError.class),
            new Use("behind.put(i, 1L);", AbstractMethodError.class),
            new Use("out[i] = notExported(i);", IllegalAccessError.class),
            new Use("out[i] = host.inherited + inheritedStatic + host.inherited() + new Nested().secret;", null),
            new Use("lib.narrow = (short) -i; out[i] = lib.narrow + lib.nowFinal + out.clone().length;", null));

    private static final String HOST = """
            import dev.sunda.behaviour.harness.Case;
            import lib.*;
            public class Host extends Lib {
                static int madeFinal;
                int madeFinalToo;
                static Face faithful = new Faithful(), lapsed = new Lapsed();
                static Grown behind = new Grown() {};
                static class Nested { private int secret = 3; }
                static synchronized void onJvm() {}
                static native int notExported(int v);
                static Case make(int use, boolean isResumed) {
                    int[] out = new int[48];
                    Lib lib = new Lib();
                    Heir heir = new Heir();
                    Host host = new Host();
                    new Nested();
                    return Case.of(out.length, switch (use) { %s default -> null; }, out);
                }
                static Case withoutAClass() {
                    int[] out = new int[100];
                    Lib lib = new Lib();
                    Lib[] libs = {lib, lib};
                    return Case.of(out.length, i -> {
                        out[i]++;
                        if (i != 41) return;
                        out[i] += libs[i %% 2].optional == null ? 1 : 2;
                        onJvm();
                        lib.optional = Lib.option(lib.optional);
                        Object none = lib.optional;
                        out[i] += none instanceof Optional || (Optional) none != null ? 10 : 20;
                    }, out).leaving(1);
                }
            }
            """;

    private static Map<String, String> library(String version) {
        Map<String, String> sources = new HashMap<>();
        for (String both : LIBRARY) {
            String text = both.replaceAll("«(.*?)\\|(.*?)»", version);
            sources.put(text.replaceFirst("(?s).*?(?:class|interface) (\\w+).*", "lib/$1"), "package lib; " + text);
        }
        return sources;
    }

    /** Does what javac refuses to: fields become final, and a method calls one that its module does not export. */
    private static byte[] rewrite(byte[] file, int version) {
        ClassWriter writer = new ClassWriter(0);
        new ClassReader(file).accept(new ClassVisitor(ASM9, writer) {
            @Override
            public void visit(int old, int access, String name, String signature, String parent, String[] faces) {
                super.visit(version, access, name, signature, parent, faces);
            }

            @Override
            public FieldVisitor visitField(int access, String name, String type, String signature, Object value) {
                int flags = name.startsWith("madeFinal") ? access | ACC_FINAL : access;
                return super.visitField(flags, name, type, signature, value);
            }

            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
                return new MethodVisitor(ASM9, super.visitMethod(access, name, type, signature, thrown)) {
                    @Override
                    public void visitMethodInsn(int opcode, String owner, String callee, String shape, boolean face) {
                        if (callee.equals("notExported")) {
                            super.visitMethodInsn(opcode, "sun/nio/cs/Surrogate", "high", "(I)C", false);
                        } else {
                            super.visitMethodInsn(opcode, owner, callee, shape, face);
                        }
                    }
                };
            }
        }, 0);
        return writer.toByteArray();
    }

    private static final Map<String, byte[]> FILES = compileHost();

    private static Map<String, byte[]> compileHost() {
        StringBuilder cases = new StringBuilder();
        for (int use = 0; use < USES.size(); use++) {
            cases.append("case %d -> i -> { out[i]++; if (i != 41) return; if (isResumed) onJvm(); %s };\n"
                    .formatted(use, USES.get(use).statement));
        }
        Map<String, String> sources = library("$1");
        sources.put("Host", HOST.formatted(cases));
        Map<String, byte[]> files = new HashMap<>(Javac.compile(sources).files());
        files.putAll(Javac.compile(library("$2")).files());
        files.compute("Host", (name, file) -> rewrite(file, V17));
        files.remove("lib.Optional");
        return files;
    }

    /** The JIT's code words some errors differently, so no copy of the host runs for long. */
    private static Class<?> freshHost() {
        return new MemoryLoader(FILES).load("Host");
    }

    private static Case make(Class<?> host, int use, boolean isResumed) {
        Case made = CaseSuite.call(Case.class, host, "make", use, isResumed);
        return made.throwingIf(USES.get(use).error != null).leaving(isResumed ? 1 : 0);
    }

    @TestFactory
    Stream<DynamicTest> inAKernelAndInAContinuation() {
        return IntStream.range(0, USES.size()).boxed().flatMap(use -> {
            Use what = USES.get(use);
            return CaseSuite.onEveryDevice(what.statement, device -> {
                if (what.error != null) {
                    assertThrowsExactly(what.error, () -> make(freshHost(), use, false).body().accept(41));
                }
                for (boolean isResumed : new boolean[] {false, true}) {
                    Class<?> host = freshHost();
                    Oracle.check(device, () -> make(host, use, isResumed));
                }
            });
        });
    }

    @OnEveryDevice
    void theClassesInADescriptorNeedNotExist(Device device) {
        Class<?> host = freshHost();
        Oracle.check(device, () -> CaseSuite.call(Case.class, host, "withoutAClass"));
    }

    @OnEveryDevice
    void anOldClassMaySetItsOwnFinalFieldsAnywhere(Device device) {
        byte[] file = Javac.compile(Map.of("Old", """
                import dev.sunda.behaviour.harness.Case;
                class Old {
                    static int madeFinal;
                    int madeFinalToo;
                    static Case make(int value) {
                        madeFinal = value;
                        Old[] olds = {new Old(), new Old(), new Old()};
                        return Case.of(olds.length, i -> olds[i].madeFinalToo = madeFinal + i, (Object) olds);
                    }
                }
                """)).files().get("Old");
        Class<?> old = new MemoryLoader(Map.of("Old", rewrite(file, V1_8))).load("Old");
        for (int value : new int[] {5, 6}) Oracle.check(device, () -> CaseSuite.call(Case.class, old, "make", value));
    }

    /** What it defines is in a package of the same name as its parent's classes, but not in the same package. */
    private static final class Child extends ClassLoader {
        private final Map<String, byte[]> own;

        Child(ClassLoader parent, Map<String, byte[]> own) {
            super(parent);
            this.own = own;
        }

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> loaded = findLoadedClass(name);
            byte[] file = own.get(name);
            if (file == null) return super.loadClass(name, resolve);
            return loaded != null ? loaded : defineClass(name, file, 0, file.length);
        }
    }

    @OnEveryDevice
    void loadersKeepPackagesAndClassesApart(Device device) throws ClassNotFoundException {
        MemoryLoader parent = Javac.compile(Map.of("Twice", "public class Twice { public int v = 1; }", "Base", """
                public class Base {
                    static int ofPackage() { return 1; }
                    public static Twice twice() { return new Twice(); }
                }
                """, "User", """
                import dev.sunda.behaviour.harness.Case;
                class User {
                    static Case make(boolean isOfPackage) {
                        int[] out = new int[100];
                        new Twice();
                        Base.class.getMethods();
                        return Case.throwing(out.length, isOfPackage
                                ? i -> out[i] = i == 41 ? Base.ofPackage() : i
                                : i -> out[i] = i == 41 ? Base.twice().v : i, out).leaving(0);
                    }
                }
                """));
        Map<String, byte[]> own = Map.of("User", parent.files().get("User"), "Twice", parent.files().get("Twice"));
        Class<?> user = new Child(parent, own).loadClass("User");
        for (boolean isOfPackage : new boolean[] {true, false}) {
            Oracle.check(device, () -> CaseSuite.call(Case.class, user, "make", isOfPackage));
        }
    }
}
