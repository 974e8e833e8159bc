package dev.sunda.fuzz.nests;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.fuzz.Dice;
import dev.sunda.fuzz.nests.Operand.Layout;
import java.util.List;

/**
 * What one program's choices lean to. A loop transformation gives up at the first thing that it does not know, so most
 * programs have only one or two.
 *
 * @param tameness unusual choices are so many times rarer
 */
record Style(Dice dice, Primitive element, Layout layout, int tameness) {
    private static final List<Primitive> TYPES = List.of(Primitive.BOOLEAN, Primitive.BYTE, Primitive.SHORT,
            Primitive.CHAR, Primitive.INT, Primitive.INT, Primitive.LONG, Primitive.FLOAT, Primitive.FLOAT,
            Primitive.FLOAT, Primitive.DOUBLE, Primitive.DOUBLE, Primitive.DOUBLE);

    static Style of(Dice dice) {
        return new Style(dice, dice.pick(TYPES), dice.oneIn(2) ? Layout.FLAT : Layout.NESTED,
                dice.pick(List.of(1, 1, 2, 2, 4, 8)));
    }

    boolean rarely(int odds) {
        return dice.oneIn(odds * tameness);
    }

    /** The type of an operand's elements. */
    Primitive type() {
        return rarely(5) ? dice.pick(TYPES) : element;
    }

    /** The type that arithmetic is done in. */
    Primitive wide() {
        return element.isFloating() || element == Primitive.LONG ? element : Primitive.INT;
    }
}
