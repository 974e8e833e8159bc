package dev.sunda.behaviour.classes;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.Oracle;
import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Call sites and constants with bootstrap methods of the user's, as compilers of other languages emit them. */
@Tag("behaviour")
@Tag("every-device")
class BootstrapsTest implements Opcodes {
    private static final String HOST = Type.getInternalName(Host.class);
    private static final String LEADING = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";

    /** Calls of the methods whose names start with {@code as} are replaced by what the names say. */
    static final class Host {
        private static int bootstraps;

        static Case make(int rare) {
            int[] out = new int[500];
            return Case.of(out.length, i -> {
                out[i]++;
                if (i % 50 == rare) out[i] += linked(i);
            }, out).leaving(10);
        }

        private static int linked(int i) {
            int sum = 0;
            try {
                sum += asCallSite(i) + asDynamicConstant() + (int) asHandle().invokeExact(i);
                sum += asType().hashCode();
                return sum + asFailingSite(i);
            } catch (Throwable e) {
                return sum + (e instanceof BootstrapMethodError ? 1 : 2);
            }
        }

        static Case afterAStore() {
            int[] out = new int[500];
            return Case.of(out.length, i -> {
                out[i]++;
                if (i % 100 == 7) out[i] += asDynamicConstant();
            }, out);
        }

        static Case withHandles() {
            int[] out = new int[500];
            return Case.of(out.length, i -> {
                out[i]++;
                if (i % 100 == 7) out[i] += asType().parameterCount() + asHandle().type().parameterCount();
            }, out).leaving(5);
        }

        static int bootstraps() {
            return bootstraps;
        }

        private static synchronized int onJvm(int v) {
            return v * 3;
        }

        private static CallSite link(MethodHandles.Lookup caller, String name, MethodType type, Object... arguments)
                throws ReflectiveOperationException {
            bootstraps++;
            int seen = Arrays.toString(arguments).hashCode() + (caller.lookupClass() == Host.class ? 1 : 0);
            if (name.equals("fails")) throw new NoSuchMethodException(name);
            MethodHandle sum = caller.findStatic(Integer.class, "sum", type.appendParameterTypes(int.class));
            return new ConstantCallSite(MethodHandles.insertArguments(sum, 0, seen));
        }

        private static long resolve(MethodHandles.Lookup caller, String name, Class<?> type, int seed) {
            bootstraps++;
            return name.hashCode() * 1000L + seed;
        }

        static native int asCallSite(int v);

        static native int asFailingSite(int v);

        static native int asDynamicConstant();

        static native MethodHandle asHandle();

        static native MethodType asType();
    }

    private static Handle handle(String name, String descriptor) {
        return new Handle(H_INVOKESTATIC, HOST, name, descriptor, false);
    }

    private static byte[] rewrite(byte[] file) {
        Handle link =
                handle("link", LEADING + "Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;");
        Object constant = new ConstantDynamic("seed", "J", handle("resolve", LEADING + "Ljava/lang/Class;I)J"), 9);
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        new ClassReader(file).accept(new ClassVisitor(ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
                return new MethodVisitor(ASM9, super.visitMethod(access, name, type, signature, thrown)) {
                    @Override
                    public void visitMethodInsn(int opcode, String owner, String callee, String shape, boolean face) {
                        switch (callee) {
                            case "asCallSite" -> visitInvokeDynamicInsn("add", shape, link, -1, -2L, 0.5f, -0.0, "é\0",
                                    Type.getType("[[I"), Type.getType("(J)V"), handle("onJvm", "(I)I"), constant);
                            case "asFailingSite" -> visitInvokeDynamicInsn("fails", shape, link);
                            case "asHandle" -> visitLdcInsn(handle("onJvm", "(I)I"));
                            case "asType" -> visitLdcInsn(Type.getType("(Ljava/lang/String;)J"));
                            case "asDynamicConstant" -> {
                                visitLdcInsn(constant);
                                visitInsn(L2I);
                            }
                            default -> super.visitMethodInsn(opcode, owner, callee, shape, face);
                        }
                    }
                };
            }
        }, 0);
        return writer.toByteArray();
    }

    private static Class<?> freshHost() {
        ClassLoader loader = MemoryLoader.freshCopy(BootstrapsTest.class, BootstrapsTest::rewrite).getClassLoader();
        return ((MemoryLoader) loader).load(Host.class.getName());
    }

    @InEachWay
    void eachIsLinkedOnceAndOnlyWhenAnItemReachesIt(Device device) {
        Class<?> looped = freshHost(), launched = freshHost();
        for (int rare : new int[] {-1, 7, 8}) {
            Oracle.check(device, () -> CaseSuite.call(Case.class, looped, "make", rare),
                    () -> CaseSuite.call(Case.class, launched, "make", rare));
            // The JVM's own threads may race through a bootstrap method.
            int bootstraps = CaseSuite.call(Integer.class, launched, "bootstraps");
            if (device.compiles()) assertEquals(rare < 0 ? 0 : 3, bootstraps);
        }
    }

    @InEachWay
    void aContinuationResolvesHandlesAndTypes(Device device) {
        Class<?> host = freshHost();
        Oracle.check(device, () -> CaseSuite.call(Case.class, host, "withHandles"));
    }

    /** A continuation would link the site again, and so get another answer. */
    @InEachWay
    void aMethodWithOneIsNeverResumed(Device device) {
        Class<?> host = freshHost();
        Oracle.checkFallsBack(device, () -> CaseSuite.call(Case.class, host, "afterAStore"));
        assertEquals(1, CaseSuite.call(Integer.class, host, "bootstraps"));
    }
}
