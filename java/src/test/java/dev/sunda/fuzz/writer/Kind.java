package dev.sunda.fuzz.writer;

import dev.sunda.fuzz.Dice;
import java.util.List;

/** What a variable of a reference type may hold. Items write only to what is their own, and so never race. */
enum Kind {
    /** An object that no other item can reach, and whose {@code next} is such an object or null. */
    OWN("A", "o", "#.digest()"),
    /** The same, or null. */
    MAYBE("A", "m", "# == null ? 0 : #.digest()"),
    /** Any object, only to be read. */
    ANY("A", "s", "#.peek(1)"),
    /** An array of the item's own, of one element or more. */
    SCRATCH("int[]", "t", "#[0] + #[#.length - 1]"),
    /** A lambda, or an object of the item's own. It never outlives the item. */
    FUNCTION("Op", "f", "#.apply(2)"),
    /** Any object or scratch array, or null, only to be read. */
    OBJECT("Object", "b", "# instanceof int[] ? ((int[]) #)[0] : # instanceof A ? ((A) #).peek(2) : 3");

    final String type, prefix;
    /** An int that shows the state of the variable {@code #}. */
    final String digest;

    Kind(String type, String prefix, String digest) {
        this.type = type;
        this.prefix = prefix;
        this.digest = digest;
    }

    static Kind draw(Dice dice) {
        return dice.pick(List.of(OWN, OWN, OWN, MAYBE, ANY, MAYBE, SCRATCH, FUNCTION, OBJECT));
    }
}
