package dev.sunda.behaviour.harness;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.OffloadException;
import dev.sunda.Sunda;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/** Holds a launch to a plain loop on the JVM: its values, its exception, and where its items ran. */
public final class Oracle {
    /** One item, partial and whole vectors of 8 to 64 lanes, and enough to occupy several cores. */
    private static final int[] ITEM_COUNTS = {1, 7, 8, 16, 17, 32, 63, 64, 65, 203, 4099};
    private static final int LAUNCHES_TO_MAKE_ROOM = 8;
    /** A device makes little room for the sake of one item in this many. */
    private static final int RARE = 1024;

    public static void checkAtEveryCount(Device device, IntFunction<Case> factory) {
        for (int items : ITEM_COUNTS) check(device, () -> factory.apply(items));
    }

    /** Calls {@code factory} before each run, and needs the same case on fresh arrays each time. */
    public static Usage check(Device device, Supplier<Case> factory) {
        return check(device, factory, factory);
    }

    /** Runs one case in a plain loop, then launches another that should do the same. */
    public static Usage check(Device device, Supplier<Case> looped, Supplier<Case> launched) {
        PlainLoop expected = new PlainLoop(looped);
        assertEquals(expected.reference.throwing(), expected.throwsAnything(),
                () -> "the plain loop threw " + expected.first);
        return compare(device, device, expected, launched);
    }

    /** For generated cases, which cannot say whether they throw. */
    public static void checkWhetherOrNotItThrows(Device device, Supplier<Case> factory) {
        compare(device, device, new PlainLoop(factory), factory);
    }

    /** For a body that does not compile: outside strict mode, the whole launch must run on the JVM. */
    public static void checkFallsBack(Device device, Supplier<Case> factory) {
        compare(device, Device.JVM, new PlainLoop(factory), () -> factory.get().leaving(0));
    }

    /** For a body that may either leave the device item by item or move to the JVM whole. */
    public static void checkWhereverItRuns(Device device, Supplier<Case> factory) {
        compare(device, null, new PlainLoop(factory), () -> factory.get().leaving(0));
    }

    /** Launches in strict mode, on a device that compiles, and returns the message of the refusal. */
    public static String refusal(Device device, Case launched) {
        return assertThrows(OffloadException.class, () -> device.forEach(launched.items(), launched.body()))
                .getMessage();
    }

    /** @param runner the device that must run the items when {@code device} is asked to, or null for any */
    private static Usage compare(Device device, Device runner, PlainLoop expected, Supplier<Case> factory) {
        Usage usage = runner != null && expected.reference.needsRoom()
                ? launchUntilThereIsRoom(device, runner, expected, factory)
                : launch(device, runner, expected, factory.get());
        if (!FailingCalls.areWantedOn(device)) return usage;
        Runnable repeat = () -> launch(device, null, expected, factory.get());
        // A repeat may compile the kernel that the caller's next launch would have.
        Usage repeats = Usage.of(device, () -> FailingCalls.inTurn(expected.reference.items(), repeat));
        long kernels = usage.kernels() + repeats.kernels();
        return new Usage(usage.launches(), usage.items(), usage.launchesOnJvm(), usage.handedBack(), kernels);
    }

    private static Usage launchUntilThereIsRoom(
            Device device, Device runner, PlainLoop expected, Supplier<Case> factory) {
        for (int attempt = 0; attempt < LAUNCHES_TO_MAKE_ROOM; attempt++) {
            Case launched = factory.get();
            Usage usage = launch(device, runner, expected, launched.handingBack(launched.items()));
            if (usage.handedBack() <= launched.leavers() + expected.throwers) return usage;
        }
        Case last = factory.get();
        return launch(device, runner, expected, last.handingBack(last.leavers() + last.items() / RARE));
    }

    private static Usage launch(Device device, Device runner, PlainLoop expected, Case launched) {
        Throwable[] thrown = {null};
        Usage usage = Usage.of(runner == null ? device : runner, () -> device.select(launched.strict(),
                () -> thrown[0] = PlainLoop.thrownBy(() -> Sunda.forEach(launched.items(), launched.body()))));
        try {
            expected.assertMatchedBy(launched, thrown[0]);
            if (runner != null) assertRanOn(runner, launched, expected.throwers, usage);
        } catch (AssertionError e) {
            String launch = launched.items() + " items on " + device + ": ";
            throw new AssertionError(launch + e.getMessage(), thrown[0] == null ? e : thrown[0]);
        }
        return usage;
    }

    private static void assertRanOn(Device device, Case launched, int throwers, Usage usage) {
        assertEquals(1, usage.launches(), "launches on " + device);
        if (device.compiles()) assertEquals(0, usage.launchesOnJvm(), "launches on the JVM");
        int allowed = device.compiles() ? launched.leavers() + throwers : 0;
        assertTrue(usage.handedBack() <= allowed, () -> "at most " + allowed + " may be handed back: " + usage);
        if (throwers == 0) {
            boolean allCounted = usage.items() <= launched.items()
                    && usage.items() + usage.handedBack() >= launched.items();
            assertTrue(allCounted, () -> "the items do not add up: " + usage);
        }
    }

    private Oracle() {}
}
