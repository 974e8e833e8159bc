package dev.sunda.behaviour.harness;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.OffloadException;
import dev.sunda.Sunda;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/** Holds a launch to a plain loop on the JVM: its values, its exception, and where its items ran. */
public final class Oracle {
    /** One item, partial and whole vectors of 8 to 64 lanes, and enough to occupy several cores. */
    private static final int[] ITEM_COUNTS = {1, 7, 8, 16, 17, 32, 63, 64, 65, 203, 4099};
    private static final int LAUNCHES_TO_MAKE_ROOM = 8;
    /** A device makes little room for the sake of one item in this many. */
    private static final int RARE = 1024;

    /** What a run threw, or null, and how many items threw. */
    private static final class Failures {
        Throwable first;
        int firstItem;
        int count;
    }

    public static void checkAtEveryCount(Device device, IntFunction<Case> factory) {
        for (int items : ITEM_COUNTS) check(device, () -> factory.apply(items));
    }

    /** Calls {@code factory} before each of the two runs, and needs the same case on fresh arrays each time. */
    public static Usage check(Device device, Supplier<Case> factory) {
        return check(device, factory, factory);
    }

    /** Runs one case in a plain loop, then launches another that should do the same. */
    public static Usage check(Device device, Supplier<Case> looped, Supplier<Case> launched) {
        Case reference = looped.get();
        Failures expected = loop(reference);
        assertEquals(reference.throwing(), expected.first != null, () -> "the plain loop threw " + expected.first);
        return compare(device, device, reference, expected, launched);
    }

    /** For generated cases, which cannot say whether they throw. */
    public static void checkWhetherOrNotItThrows(Device device, Supplier<Case> factory) {
        Case reference = factory.get();
        compare(device, device, reference, loop(reference), factory);
    }

    /** For a body that does not compile: outside strict mode, the whole launch must run on the JVM. */
    public static void checkFallsBack(Device device, Supplier<Case> factory) {
        Case reference = factory.get();
        compare(device, Device.JVM, reference, loop(reference), () -> factory.get().leaving(0));
    }

    /** For a body that may either leave the device item by item or move to the JVM whole. */
    public static void checkWhereverItRuns(Device device, Supplier<Case> factory) {
        Case reference = factory.get();
        compare(device, null, reference, loop(reference), () -> factory.get().leaving(0));
    }

    /** Launches in strict mode, on a device that compiles, and returns the message of the refusal. */
    public static String refusal(Device device, Case launched) {
        return assertThrows(OffloadException.class, () -> device.forEach(launched.items(), launched.body()))
                .getMessage();
    }

    /** Goes on past a failure, because a device may hand back every item that throws. */
    private static Failures loop(Case reference) {
        Failures failures = new Failures();
        for (int item = 0; item < reference.items(); item++) {
            try {
                reference.body().accept(item);
            } catch (RuntimeException | Error e) {
                if (failures.count++ == 0) {
                    failures.first = e;
                    failures.firstItem = item;
                }
            }
        }
        Snapshot.takeAll(reference.outputs());
        return failures;
    }

    /** @param runner the device that must run the items when {@code device} is asked to, or null for any */
    private static Usage compare(
            Device device, Device runner, Case reference, Failures expected, Supplier<Case> factory) {
        Usage usage = runner != null && reference.needsRoom()
                ? launchUntilThereIsRoom(device, runner, reference, expected, factory)
                : launch(device, runner, reference, expected, factory.get());
        if (!FailingCalls.areWantedOn(device)) return usage;
        Runnable repeat = () -> launch(device, null, reference, expected, factory.get());
        // A repeat may compile the kernel that the caller's next launch would have.
        Usage repeats = Usage.of(device, () -> FailingCalls.inTurn(reference.items(), repeat));
        long kernels = usage.kernels() + repeats.kernels();
        return new Usage(usage.launches(), usage.items(), usage.launchesOnJvm(), usage.handedBack(), kernels);
    }

    private static Usage launchUntilThereIsRoom(
            Device device, Device runner, Case reference, Failures expected, Supplier<Case> factory) {
        for (int attempt = 0; attempt < LAUNCHES_TO_MAKE_ROOM; attempt++) {
            Case launched = factory.get();
            Usage usage = launch(device, runner, reference, expected, launched.handingBack(launched.items()));
            if (usage.handedBack() <= launched.leavers() + expected.count) return usage;
        }
        Case last = factory.get();
        return launch(device, runner, reference, expected, last.handingBack(last.leavers() + last.items() / RARE));
    }

    private static Usage launch(Device device, Device runner, Case reference, Failures expected, Case launched) {
        Failures actual = new Failures();
        Usage usage = Usage.of(runner == null ? device : runner, () -> device.select(launched.strict(), () -> {
            try {
                Sunda.forEach(launched.items(), launched.body());
            } catch (RuntimeException | Error e) {
                actual.first = e;
            }
        }));
        try {
            if (expected.first == null) {
                if (actual.first != null) throw new AssertionError("the launch threw " + actual.first);
                Snapshot.takeAll(launched.outputs());
                Outputs.assertEqual(reference.outputs(), launched.outputs());
            } else {
                assertSameException(expected.first, actual.first);
                Snapshot.takeAll(launched.outputs());
                Outputs.assertEqualBelow(
                        expected.firstItem + 1, reference.items(), reference.outputs(), launched.outputs());
            }
            if (runner != null) assertRanOn(runner, launched, expected.count, usage);
        } catch (AssertionError e) {
            String launch = launched.items() + " items on " + device + ": ";
            throw new AssertionError(launch + e.getMessage(), actual.first == null ? e : actual.first);
        }
        return usage;
    }

    private static void assertSameException(Throwable expected, Throwable actual) {
        assertNotNull(actual, () -> "the plain loop threw " + expected + ", so the launch's exception");
        assertEquals(describe(expected), describe(actual), "the exception");
        List<String> frames = Arrays.stream(expected.getStackTrace())
                .takeWhile(frame -> !frame.getClassName().equals(Oracle.class.getName()))
                .map(Oracle::describe)
                .toList();
        assertTrue(!frames.isEmpty(), "the plain loop's exception has no frames: use -XX:-OmitStackTraceInFastThrow");
        assertEquals(
                frames,
                Arrays.stream(actual.getStackTrace()).limit(frames.size()).map(Oracle::describe).toList(),
                "the frames");
    }

    private static String describe(Throwable e) {
        return e instanceof NullPointerException ? e.getClass().getName() : e.toString();
    }

    private static String describe(StackTraceElement frame) {
        return "%s.%s(%s:%d)"
                .formatted(frame.getClassName(), frame.getMethodName(), frame.getFileName(), frame.getLineNumber());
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
