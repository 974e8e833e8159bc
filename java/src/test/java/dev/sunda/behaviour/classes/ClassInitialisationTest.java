package dev.sunda.behaviour.classes;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Usage;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;

/** A class is initialised when an item reaches it, as on the JVM, and never by the compiler. */
@Tag("behaviour")
@Tag("every-device")
class ClassInitialisationTest {
    private static final int N = 500;

    private static int initialisersRun;

    static final class Table {
        static final int[] VALUES = {2, 3, 5};

        static {
            initialisersRun++;
        }
    }

    static final class Functions {
        static {
            initialisersRun++;
        }

        static int cube(int v) {
            return v * v * v;
        }
    }

    static final class Broken {
        static final int VALUE = Integer.parseInt("not a number");
    }

    static int initialisersRun() {
        return initialisersRun;
    }

    static Case readsAStaticBeforeAStore(int from) {
        int[] out = new int[N];
        return Case.of(N, i -> out[i] += i >= from ? Table.VALUES[i % 3] : 1, out);
    }

    static Case callsAStaticAfterAStore(int from) {
        int[] out = new int[N];
        return Case.of(N, i -> {
            out[i] += 7;
            if (i >= from) out[i] += Functions.cube(i);
        }, out);
    }

    static Case reachesBothClasses(int from) {
        int[] out = new int[N];
        return Case.of(N, i -> {
            if (i >= from) out[i] += Table.VALUES[i % 3];
            if (i >= from) out[i] += Functions.cube(i);
        }, out);
    }

    static Case reachesABrokenClass(int item) {
        int[] out = new int[N];
        return Case.of(N, i -> {
            out[i]++;
            if (i == item) out[i] += Broken.VALUE;
        }, out);
    }

    /** The plain loop has a copy of the classes of its own, so that it initialises nothing for the launch. */
    private final Class<?> looped = MemoryLoader.freshCopy(ClassInitialisationTest.class);
    private final Class<?> launched = MemoryLoader.freshCopy(ClassInitialisationTest.class);

    private Usage check(Device device, String factory, int from, int handedBack, int initialisers) {
        Usage usage = Oracle.check(device,
                () -> CaseSuite.call(Case.class, looped, factory, from),
                () -> CaseSuite.call(Case.class, launched, factory, from).handingBack(handedBack));
        assertEquals(initialisers, CaseSuite.call(Integer.class, launched, "initialisersRun"));
        return usage;
    }

    private void checkInitialisedOnFirstUse(Device device, String factory, int classes) {
        // One item goes ahead on the JVM if the class is wanted after a store. Here it does not reach the class.
        check(device, factory, N, factory.endsWith("AfterAStore") ? 1 : 0, 0);
        long recompiles = check(device, factory, 300, N - 300, classes).kernels();
        recompiles += check(device, factory, 0, 0, classes).kernels();
        assertEquals(device.compiles(), recompiles > 0, "whether the kernel was compiled again");
        assertEquals(0, check(device, factory, 0, 0, classes).kernels());
    }

    @InEachWay
    void byAReadBeforeAStore(Device device) {
        checkInitialisedOnFirstUse(device, "readsAStaticBeforeAStore", 1);
    }

    @InEachWay
    void byACallAfterAStore(Device device) {
        checkInitialisedOnFirstUse(device, "callsAStaticAfterAStore", 1);
    }

    @InEachWay
    void twoClassesInOneLaunch(Device device) {
        checkInitialisedOnFirstUse(device, "reachesBothClasses", 2);
    }

    @InEachWay
    void anInitialiserThatFails(Device device) {
        Case first = CaseSuite.call(Case.class, launched, "reachesABrokenClass", 300);
        Throwable thrown = assertThrows(ExceptionInInitializerError.class, () -> device.forEach(N, first.body()));
        assertInstanceOf(NumberFormatException.class, thrown.getCause());
        int[] ones = new int[301];
        Arrays.fill(ones, 1);
        assertArrayEquals(ones, Arrays.copyOf((int[]) first.outputs().get(0), ones.length));

        Case second = CaseSuite.call(Case.class, launched, "reachesABrokenClass", 7);
        thrown = assertThrows(NoClassDefFoundError.class, () -> device.forEach(N, second.body()));
        assertTrue(thrown.getMessage().contains(Broken.class.getName()), thrown.getMessage());

        check(device, "reachesABrokenClass", -1, 0, 0);
    }
}
