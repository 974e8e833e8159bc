package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.filled;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import java.io.Serializable;
import org.junit.jupiter.api.Tag;

/** {@code instanceof}, casts and array store checks. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class TypeChecksTest extends CaseSuite {
    private static final int N = 203;

    interface Pet {}

    interface Guard extends Pet {}

    static class Animal {
        int legs = 4;
    }

    static class Dog extends Animal implements Guard {
        int tricks = 2;
    }

    static final class Puppy extends Dog {}

    static final class Cat extends Animal implements Pet {}

    private static Object[] menagerie() {
        return new Object[] {
            new Animal(), new Dog(), new Puppy(), new Cat(), null, new Object(), "text", 7, new int[2], new byte[3],
            new boolean[4], new float[5], new Dog[6], new Pet[7], new Object[8], new int[9][], new Puppy[10][]
        };
    }

    private static int bit(int bits, boolean set) {
        return bits << 1 | (set ? 1 : 0);
    }

    private static int typesOf(Object o) {
        int bits = bit(bit(bit(0, o instanceof Animal), o instanceof Dog), o instanceof Puppy);
        bits = bit(bit(bit(bits, o instanceof Pet), o instanceof Guard), o instanceof Comparable);
        bits = bit(bit(bit(bits, o instanceof Number), o instanceof Cloneable), o instanceof Serializable);
        bits = bit(bit(bit(bits, o instanceof int[]), o instanceof byte[]), o instanceof boolean[]);
        bits = bit(bit(bit(bits, o instanceof Object[]), o instanceof Animal[]), o instanceof Pet[]);
        return bit(bit(bit(bits, o instanceof Cloneable[]), o instanceof Guard[][]), o instanceof Object);
    }

    static Case instanceofOnClassesInterfacesAndArrays() {
        Object[] things = menagerie();
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = typesOf(things[i % things.length]), out);
    }

    static Case instanceofOnNewObjects() {
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = typesOf(switch (i % 7) {
            case 0 -> new Puppy();
            case 1 -> new Cat();
            case 2 -> new boolean[i % 3];
            case 3 -> new Dog[1];
            case 4 -> new Dog[1][2];
            case 5 -> new Object();
            default -> null;
        }), out);
    }

    static Case castsToArraysOfSeveralTypes() {
        Object[] things = filled(new Object[N], k -> menagerie()[k % 17]);
        int[] out = new int[N];
        return Case.of(N, i -> {
            if (things[i] instanceof int[] ints) out[i] = ints[1] += i;
            else if (things[i] instanceof byte[] bytes) out[i] = bytes[2] -= (byte) i;
            else if (things[i] instanceof boolean[] flags) flags[i % 4] = true;
            else if (things[i] instanceof float[] floats) floats[i % 5] = floats.length;
            else if (things[i] instanceof Object[] references) out[i] = references.length;
            else if (things[i] instanceof Dog dog && dog.tricks++ > 0) out[i] = dog.legs;
        }, out, things);
    }

    static Case classObjects() {
        Object[] things = menagerie();
        Class<?>[] classes = new Class<?>[N];
        int[] out = new int[N];
        return Case.of(N, i -> {
            Object thing = things[i % things.length];
            if (thing == null) return;
            classes[i] = thing.getClass();
            out[i] = mix(bit(0, classes[i] == Dog.class), thing.getClass() == things[i % 4].getClass());
        }, out, classes);
    }

    private static Animal same(Animal animal) {
        return animal;
    }

    static Case aReferenceThatProvesNullOnlyAfterItsLoop() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            Animal none = null;
            for (int k = 0; k < i % 3; k++) none = same(none);
            out[i] = i + (none instanceof Dog ? 1 : 0) + (none == null ? 2 : none.legs);
        }, out);
    }

    static Case nullPassesEveryCast() {
        Object[] things = filled(new Object[N], k -> k % 2 == 0 ? null : new Puppy());
        Guard[] out = new Guard[N];
        return Case.of(N, i -> out[i] = (Guard) (Dog) (Animal) things[i], out, things);
    }

    private static Object[] dogsAnd(Object stray) {
        return filled(new Object[N], k -> k == 111 || k == 180 ? stray : k % 2 == 0 ? new Dog() : new Puppy());
    }

    static Case failedCastToAClassAfterAStore() {
        Object[] things = dogsAnd(new Cat());
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            out[i]++;
            out[i] += ((Dog) things[i]).tricks;
        }, out);
    }

    static Case failedCastToAnInterfaceWhoseResultIsUnused() {
        Object[] things = dogsAnd(new int[0][]);
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            Guard unused = (Guard) things[i];
            out[i]++;
        }, out);
    }

    static Case failedCastFromBooleansToBytes() {
        Object[] things = filled(new Object[N], k -> k == 90 ? new boolean[1] : new byte[1]);
        return Case.throwing(N, i -> ((byte[]) things[i])[0] = 2, (Object) things);
    }

    static Case failedCastOfATemporary() {
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            Animal animal = i == 170 ? new Cat() : new Puppy();
            out[i] = animal.legs;
            out[i] += ((Dog) animal).tricks;
        }, out);
    }

    private static Case stores(Object[] target, Object[] values) {
        int[] out = new int[N];
        return Case.of(N, i -> {
            out[i]++;
            target[i] = values[i];
            out[i]++;
        }, out, target);
    }

    static Case storesThatFitTheirArray() {
        return stores(new Guard[N], dogsAnd(null));
    }

    static Case storeOfASuperclass() {
        return stores(new Dog[N], dogsAnd(new Animal())).throwingIf(true);
    }

    static Case storeIntoAnArrayOfAnInterface() {
        return stores(new Guard[N], dogsAnd(new Cat())).throwingIf(true);
    }

    static Case storeOfARowOfTheWrongType() {
        return stores(new Animal[N][], filled(new Object[N], k -> k == 99 ? new Pet[1] : new Dog[1])).throwingIf(true);
    }

    static Case storeIntoRowsOfDifferentClasses() {
        Animal[][] rows = filled(new Animal[N][], k -> k == 141 ? new Cat[1] : k % 2 == 0 ? new Dog[1] : new Animal[1]);
        return Case.throwing(N, i -> rows[i][0] = new Puppy(), (Object) rows);
    }

    static Case storeIntoATemporaryArray() {
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            Animal[] pen = i % 2 == 0 ? new Animal[2] : new Dog[2];
            pen[0] = i % 2 == 0 || i == 77 ? new Cat() : new Dog();
            out[i] = pen[0].legs;
        }, out);
    }

    static Case theIndexIsCheckedBeforeTheClass() {
        Object[] dogs = new Dog[N];
        return Case.throwing(N, i -> dogs[i == 60 ? -1 : i] = i == 60 ? new Cat() : new Dog(), (Object) dogs);
    }

    record Holder(int[] values) {}

    static Case aTemporaryArrayMeetsOtherClasses() {
        Object[] others = {"text", new long[] {1, 2}};
        int[] out = new int[N];
        return Case.of(N, i -> {
            Object first = new Holder(new int[2]).values(), second = i % 3 == 0 ? new int[] {i, i} : others[i % 2];
            if (i % 2 == 0) first = "other";
            if (second instanceof int[] values) out[i] = values[0];
            out[i] = bit(bit(out[i], first instanceof int[]), second instanceof int[]);
        }, out);
    }

    static Case failedCastOfWhatIsATemporaryArrayOnOtherPaths() {
        Object[] others = {new byte[4000]};
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            Holder holder = new Holder(new int[2]);
            Object array = i != 90 ? holder.values() : others[0];
            out[i] = ((int[]) array)[1] = 7;
        }, out);
    }

    private static int tricksOf(Object thing) {
        if (thing instanceof Dog dog) return dog.tricks;
        System.out.println("no dog");
        return 0;
    }

    static Case aLogCallThatOnlyOtherClassesReach() {
        Object[] things = dogsAnd(new Dog());
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = tricksOf(things[i]), out);
    }
}
