package dev.sunda.behaviour.classes;

import static dev.sunda.behaviour.harness.Samples.filled;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.ChildJvm;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import java.lang.module.ModuleFinder;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** Classes whose objects a kernel meets, as they are initialised, redefined and unloaded. */
@Tag("behaviour")
@Tag("every-device")
class ClassLifecycleTest {
    private static final int N = 100, COLLECTIONS = 20;

    private static int initialised;

    static class Base {
        static {
            initialised += 1;
        }

        final int order = initialised;
    }

    static final class Derived extends Base {
        static {
            initialised *= 10;
        }
    }

    static Case allocatesFrom(int first) {
        Object[] out = new Object[N];
        int[] visits = new int[N];
        return Case.of(N, i -> {
            visits[i]++;
            if (out[i] instanceof Derived || i >= first) out[i] = new Derived();
        }, out, visits);
    }

    static int initialised() {
        return initialised;
    }

    @InEachWay
    void theFirstAllocationInitialisesAClassAndItsSuperclass(Device device) {
        Class<?> looped = MemoryLoader.freshCopy(ClassLifecycleTest.class);
        Class<?> launched = MemoryLoader.freshCopy(ClassLifecycleTest.class);
        int[][] firstAndHandedBack = {{N, 1}, {60, N - 60}, {0, 0}};
        for (int[] launch : firstAndHandedBack) {
            Oracle.check(device, () -> CaseSuite.call(Case.class, looped, "allocatesFrom", launch[0]),
                    () -> CaseSuite.call(Case.class, launched, "allocatesFrom", launch[0]).handingBack(launch[1]));
            assertEquals(launch[0] == N ? 0 : 10, CaseSuite.call(Integer.class, launched, "initialised"));
        }
    }

    interface Step {
        int from(int v);
    }

    interface Functions {
        static int square(int v) {
            return v * v;
        }
    }

    interface Constants {
        int[] PRIMES = {2, 3, 5};
    }

    static Case usesThreeInterfaces() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            Step step = v -> v + i;
            out[i] = step.from(Functions.square(i)) * Constants.PRIMES[i % 3];
        }, out);
    }

    /** The launch has a copy of the interfaces that no plain loop has linked for it. */
    @OnEveryDevice
    void interfacesThatNothingHasLinkedYet(Device device) {
        Class<?> fresh = MemoryLoader.freshCopy(ClassLifecycleTest.class);
        for (int handedBack : new int[] {N, 0}) {
            Oracle.check(device, ClassLifecycleTest::usesThreeInterfaces,
                    () -> CaseSuite.call(Case.class, fresh, "usesThreeInterfaces").handingBack(handedBack));
        }
    }

    private static Case applies(IntUnaryOperator plugin) {
        IntUnaryOperator[] functions = filled(new IntUnaryOperator[N], k -> k % 2 == 0 ? plugin : v -> -v);
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = functions[i].applyAsInt(i), out);
    }

    private static WeakReference<ClassLoader> launchWithAPlugin(Device device, int version) {
        MemoryLoader loader = Javac.compile(Map.of("Plugin", """
                class Plugin implements java.util.function.IntUnaryOperator {
                    static int[] table = {%1$d, 2};
                    final int factor = table[0] + 3;
                    static Object make() { return new Plugin(); }
                    public int applyAsInt(int v) { return v * new Plugin().factor + %1$d * factor; }
                }
                """.formatted(version)));
        IntUnaryOperator plugin = CaseSuite.call(IntUnaryOperator.class, loader.load("Plugin"), "make");
        Oracle.check(device, () -> applies(plugin));
        return new WeakReference<>(loader);
    }

    /** The lambda's own class lives on, and each plugin has the name of the one before. */
    @OnEveryDevice
    void aKernelDoesNotKeepOrOutliveTheClassesThatItMet(Device device) {
        for (int version = 1; version <= 3; version++) {
            WeakReference<ClassLoader> loader = launchWithAPlugin(device, version);
            for (int attempt = 0; attempt < COLLECTIONS && !loader.refersTo(null); attempt++) System.gc();
            assertTrue(loader.refersTo(null), "the plugin's loader is still alive");
        }
    }

    /** It is a source file since not every runtime has {@code java.instrument}. */
    private static final String REDEFINES = """
            import dev.sunda.Sunda;
            import java.lang.instrument.*;
            import java.nio.charset.StandardCharsets;

            public class Redefines {
                static Instrumentation instrumentation;

                public static void premain(String options, Instrumentation given) { instrumentation = given; }

                interface Rate { int of(int v); }
                static class Flat implements Rate { public int of(int v) { return 1; } }
                static class Steep implements Rate {
                    public int of(int v) { return v == 0 ? 0 : 0x41414141 + of(v - 1); }
                }

                static String launch() {
                    Rate[] rates = {new Flat(), new Steep()};
                    int[] out = new int[4];
                    Sunda.forEach(out.length, i -> out[i] = rates[i % 2].of(i));
                    return "%x %x %x".formatted(out[0], out[1], out[3]);
                }

                public static void main(String[] arguments) throws Exception {
                    System.out.println("before=" + launch());
                    byte[] file = Steep.class.getResourceAsStream("Redefines$Steep.class").readAllBytes();
                    var bytes = StandardCharsets.ISO_8859_1;
                    file = new String(file, bytes).replace("AAAA", "AAAB").getBytes(bytes);
                    instrumentation.redefineClasses(new ClassDefinition(Steep.class, file));
                    System.out.println("after=" + launch());
                }
            }
            """;

    @OnEveryDevice
    void aRedefinedReceiverGetsANewKernel(Device device, @TempDir Path scratch) throws Exception {
        assumeTrue(ModuleFinder.ofSystem().find("java.instrument").isPresent(), "this runtime has no agents");
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().putValue("Premain-Class", "Redefines");
        manifest.getMainAttributes().putValue("Can-Redefine-Classes", "true");
        Path agent = scratch.resolve("agent.jar");
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(agent), manifest)) {
            for (var file : Javac.compile(Map.of("Redefines", REDEFINES)).files().entrySet()) {
                jar.putNextEntry(new JarEntry(file.getKey() + ".class"));
                jar.write(file.getValue());
            }
        }
        ChildJvm child = ChildJvm.runLikeThisOne(
                scratch, "Redefines", "-javaagent:" + agent, "-Dsunda.device=" + device, "-Dsunda.strict=true");
        assertEquals("1 41414141 c3c3c3c3", child.fact("before"));
        assertEquals("1 41414142 c3c3c3c6", child.fact("after"));
    }
}
