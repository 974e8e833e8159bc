package dev.sunda.behaviour.launches;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Usage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code forEach} over an array and over a list. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class EachElementTest {
    private static final int COUNT = 203;

    private static final class Cell {
        int value;

        Cell(int value) {
            this.value = value;
        }

        void twice() {
            value *= 2;
        }

        void invert() {
            value = 1000 / value;
        }
    }

    /** Its two roles differ in what a kernel reads from the body. */
    private record BothKinds(int[] out) implements IntConsumer, Consumer<Cell> {
        @Override
        public void accept(int index) {
            out[index] = -1;
        }

        @Override
        public void accept(Cell cell) {
            cell.value = out.length;
        }
    }

    private static Cell[] cells() {
        return IntStream.range(0, COUNT).mapToObj(index -> new Cell(index + 1)).toArray(Cell[]::new);
    }

    private static List<Integer> values(Cell[] cells) {
        return Arrays.stream(cells).map(cell -> cell.value).toList();
    }

    private static void assertAllRunOn(Device device, Runnable launch) {
        Usage usage = Usage.of(device, () -> device.select(true, launch));
        assertEquals(List.of((long) COUNT, 0L), List.of(usage.items(), usage.handedBack()));
    }

    @InEachWay
    void eachElementOfAnArrayIsGivenOnce(Device device) {
        Cell[] cells = cells(), expected = cells();
        cells[7] = null;
        int step = COUNT / 2;
        assertAllRunOn(device, () -> Sunda.forEach(cells, cell -> {
            if (cell != null) cell.value += step;
        }));
        cells[7] = new Cell(8 + step);
        Arrays.asList(expected).forEach(cell -> cell.value += step);
        assertEquals(values(expected), values(cells));
    }

    @InEachWay
    void listsOfEveryClassShareOneKernel(Device device) {
        Cell[] cells = cells();
        List<Cell> view = Arrays.asList(cells);
        long before = Sunda.statistics().kernelsCompiled();
        for (List<Cell> list : List.of(view, new ArrayList<>(view), new LinkedList<>(view), List.of(cells))) {
            assertAllRunOn(device, () -> Sunda.forEach(list, Cell::twice));
        }
        assertEquals(IntStream.rangeClosed(1, COUNT).mapToObj(value -> 16 * value).toList(), values(cells));
        assertTrue(Sunda.statistics().kernelsCompiled() <= before + 1);
    }

    @InEachWay
    void aListIsReadBeforeAnyItemRuns(Device device) {
        Cell[] cells = cells();
        List<Cell> list = new ArrayList<>(List.of(cells));
        device.select(false, () -> Sunda.forEach(list, cell -> {
            if (cell.value == 1) list.clear();
            cell.value = 0;
        }));
        assertEquals(List.of(), list);
        assertTrue(values(cells).stream().allMatch(value -> value == 0));
    }

    @InEachWay
    void theLowestElementsExceptionHasTheBodysFrames(Device device) {
        Cell[] cells = cells();
        cells[50].value = 0;
        cells[90] = null;
        Runnable launch = () -> Sunda.forEach(cells, cell -> cell.invert());
        Throwable thrown = assertThrows(ArithmeticException.class, () -> device.select(true, launch));
        assertEquals("invert", thrown.getStackTrace()[0].getMethodName());
        assertEquals(EachElementTest.class.getName(), thrown.getStackTrace()[1].getClassName());
        assertEquals(1000 / 50, cells[49].value);
    }

    @InEachWay
    void oneClassMayBeBothKindsOfBody(Device device) {
        Cell[] cells = cells();
        BothKinds body = new BothKinds(new int[COUNT]);
        assertAllRunOn(device, () -> Sunda.forEach(COUNT, body));
        assertAllRunOn(device, () -> Sunda.forEach(cells, body));
        assertEquals(List.of(-1, COUNT), List.of(body.out[COUNT - 1], cells[COUNT - 1].value));
    }

    @Test
    void nullIsRefusedByNameEvenWithNothingToRun() {
        Class<NullPointerException> refusal = NullPointerException.class;
        assertEquals("items", assertThrows(refusal, () -> Sunda.forEach((Cell[]) null, Cell::twice)).getMessage());
        assertEquals("items", assertThrows(refusal, () -> Sunda.forEach((List<Cell>) null, Cell::twice)).getMessage());
        assertEquals("body", assertThrows(refusal, () -> Sunda.forEach(new Cell[0], null)).getMessage());
        assertEquals("body", assertThrows(refusal, () -> Sunda.forEach(List.of(), null)).getMessage());
    }
}
