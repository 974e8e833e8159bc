package dev.sunda.behaviour.harness;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/** What a case does in a plain loop on the JVM, which is what any launch of it must do. */
public final class PlainLoop {
    final Case reference;
    /** The exception of the lowest item that threw, or null. */
    Throwable first;
    int throwers;
    private int firstItem;
    /** The outputs before any item has run. Only a loop that throws needs them. */
    private List<Object> untouched;

    PlainLoop(Supplier<Case> factory) {
        this(factory.get(), factory);
    }

    /**
     * Goes on past a failure, to learn how each higher item ends.
     *
     * @param factory gives the same case on fresh arrays
     */
    public PlainLoop(Case reference, Supplier<Case> factory) {
        this.reference = reference;
        for (int item = 0; item < reference.items(); item++) {
            try {
                reference.body().accept(item);
            } catch (RuntimeException | Error e) {
                if (throwers++ == 0) {
                    first = e;
                    firstItem = item;
                }
            }
        }
        Snapshot.takeAll(reference.outputs());
        if (first != null) {
            untouched = factory.get().outputs();
            Snapshot.takeAll(untouched);
        }
    }

    /** A body that keeps the values of a map, and whose own frame no exception is expected to have. */
    public static <T> IntConsumer keeping(IntFunction<T> map, T[] values) {
        return item -> values[item] = map.apply(item);
    }

    /** Returns null if it ends normally. */
    public static Throwable thrownBy(Runnable launch) {
        try {
            launch.run();
            return null;
        } catch (RuntimeException | Error e) {
            return e;
        }
    }

    public boolean throwsAnything() {
        return first != null;
    }

    /** @param thrown what the launch threw, or null */
    public void assertMatchedBy(Case launched, Throwable thrown) {
        if (first == null) {
            if (thrown != null) throw new AssertionError("the launch threw " + thrown, thrown);
            Snapshot.takeAll(launched.outputs());
            Outputs.assertEqual(reference.outputs(), launched.outputs());
        } else {
            assertSameException(thrown);
            Snapshot.takeAll(launched.outputs());
            Outputs.assertWholeOrUntouched(
                    firstItem + 1, reference.items(), reference.outputs(), untouched, launched.outputs());
        }
    }

    private void assertSameException(Throwable actual) {
        assertNotNull(actual, () -> "the plain loop threw " + first + ", so the launch's exception");
        assertEquals(describe(first), describe(actual), "the exception");
        List<String> frames = Arrays.stream(first.getStackTrace())
                .takeWhile(frame -> !frame.getClassName().equals(PlainLoop.class.getName()))
                .map(PlainLoop::describe)
                .toList();
        assertTrue(!frames.isEmpty(), "the plain loop's exception has no frames: use -XX:-OmitStackTraceInFastThrow");
        assertEquals(
                frames,
                Arrays.stream(actual.getStackTrace()).limit(frames.size()).map(PlainLoop::describe).toList(),
                "the frames");
    }

    private static String describe(Throwable e) {
        return e instanceof NullPointerException ? e.getClass().getName() : e.toString();
    }

    private static String describe(StackTraceElement frame) {
        return "%s.%s(%s:%d)"
                .formatted(frame.getClassName(), frame.getMethodName(), frame.getFileName(), frame.getLineNumber());
    }
}
