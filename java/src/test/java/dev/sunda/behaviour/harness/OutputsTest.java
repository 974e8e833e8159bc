package dev.sunda.behaviour.harness;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;
import org.junit.jupiter.api.Test;

/** The suite is only as strict as its comparison. */
class OutputsTest {
    static class Base {
        private double value;
        Object next;
    }

    static final class Link extends Base {}

    private static Base ring(int length, double lastValue) {
        Base last = new Link(), first = last;
        last.value = lastValue;
        for (int k = 1; k < length; k++) {
            Base link = new Link();
            link.next = first;
            first = link;
        }
        last.next = first;
        return first;
    }

    private static void assertDiffers(String difference, Object want, Object got) {
        Throwable e = assertThrows(AssertionError.class, () -> Outputs.assertEqual(List.of(want), List.of(got)));
        assertEquals("output 0" + difference, e.getMessage());
    }

    @Test
    void longRingsAndNansAreEqual() {
        Outputs.assertEqual(List.of(ring(100_000, Double.NaN)), List.of(ring(100_000, -Double.NaN)));
    }

    @Test
    void valuesAndClassesDiffer() {
        assertDiffers(".next.value is -0.0, but the plain loop gives 0.0", ring(2, 0), ring(2, -0.0));
        assertDiffers(" is int[], but the plain loop gives long[]", new long[0], new int[0]);
        assertDiffers(" is 2 long, but the plain loop gives 1 long", new int[1], new int[2]);
        assertDiffers("[1] is b, but the plain loop gives a", Map.of(1, "a"), Map.of(1, "b"));
        assertDiffers("[0] is 0, but the plain loop gives 7",
                new AtomicLongArray(new long[] {7}), new AtomicLongArray(1));
    }

    /** Item 0 of 4 has failed. Each has one element of the first output, and two of the second. */
    private static void checkAfterAFailure(int[] first, long[] second) {
        Outputs.assertWholeOrUntouched(1, 4, List.of(new int[] {1, 2, 3, 4}, new long[] {1, 1, 2, 2, 3, 3, 4, 4}),
                List.of(new int[4], new long[8]), List.of(first, second));
    }

    @Test
    void anItemAboveAFailureIsWholeOrUntouched() {
        checkAfterAFailure(new int[] {1, 0, 3, 0}, new long[] {1, 1, 0, 0, 3, 3, 0, 0});
        assertEquals("item 2, above the failure, is half done: output 1[4] is 0, but the plain loop gives 3",
                assertThrows(AssertionError.class, () -> checkAfterAFailure(
                        new int[] {1, 0, 3, 0}, new long[] {1, 1, 0, 0, 0, 0, 0, 0})).getMessage());
        assertThrows(AssertionError.class,
                () -> checkAfterAFailure(new int[] {1, 2, 3, 4}, new long[] {1, 1, 2, 2, 3, 3, 4, 0}));
        assertThrows(AssertionError.class, () -> checkAfterAFailure(new int[4], new long[8]));
    }

    @Test
    void sharingDiffers() {
        assertDiffers(".next and output 0 are two objects, but one after the plain loop", ring(1, 0), ring(2, 0));
        assertDiffers(".next and output 0 are one object, but two after the plain loop", ring(2, 0), ring(1, 0));
    }
}
