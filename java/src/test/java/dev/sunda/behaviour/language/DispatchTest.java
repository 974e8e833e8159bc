package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.filled;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Usage;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Tag;

/** Calls whose receiver's class differs from item to item. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class DispatchTest extends CaseSuite {
    private static final int N = 203;

    interface Shape {
        double area();

        default double scaled(double factor) {
            return squared(factor) * area();
        }

        private double squared(double v) {
            return v * v;
        }
    }

    interface Hollow extends Shape {
        @Override
        default double scaled(double factor) {
            return Shape.super.scaled(factor) - 1;
        }
    }

    record Circle(double radius) implements Shape {
        @Override
        public double area() {
            return Math.PI * radius * radius;
        }
    }

    static class Rectangle implements Shape {
        double width, height = 2;

        Rectangle(double width) {
            this.width = width;
        }

        @Override
        public double area() {
            return width * height;
        }
    }

    /** Has the default method by two routes, and the more specific one wins. */
    static class Frame extends Rectangle implements Hollow {
        Frame(double width) {
            super(width);
        }

        @Override
        public double area() {
            return super.area() / 4;
        }
    }

    static final class Painting extends Frame {
        Painting(double width) {
            super(width);
        }

        @Override
        public double scaled(double factor) {
            height += factor;
            return super.scaled(factor) + super.area();
        }
    }

    private static Shape shape(int kind, double size) {
        return switch (kind % 4) {
            case 0 -> new Circle(size);
            case 1 -> new Rectangle(size);
            case 2 -> new Frame(size);
            default -> new Painting(size);
        };
    }

    private static Case scalesShapes(int n, IntFunction<Shape> shapeOfItem) {
        Shape[] shapes = filled(new Shape[n], shapeOfItem);
        double[] out = new double[n];
        return Case.of(n, i -> out[i] = shapes[i].scaled(i * 0.5) + shapes[i].area(), out, shapes);
    }

    static Case interfaceDefaultAndSuperCalls() {
        return scalesShapes(N, k -> shape(k * k / 3, k));
    }

    static Case receiversInLongRuns() {
        return scalesShapes(N, k -> shape(k / 64, k));
    }

    static Case aNullReceiver() {
        return scalesShapes(N, k -> k == 133 ? null : shape(k, k)).throwingIf(true);
    }

    static Case receiversMadeByTheItem() {
        double[] out = new double[N];
        return Case.of(N, i -> out[i] = shape(i / 3, i).scaled(1.5), out);
    }

    static Case receiversThatAreOldOrNew() {
        Shape[] circles = filled(new Shape[N], Circle::new);
        double[] out = new double[N];
        return Case.of(N, i -> {
            Shape shape = circles[i];
            for (int k = 0; k < i % 4; k++) shape = shape.area() > 900 ? new Frame(k) : new Painting(shape.area());
            out[i] = shape.scaled(2);
        }, out);
    }

    static Case everyItemLoopsOverTheSameReceivers() {
        Shape[] scene = filled(new Shape[9], k -> shape(k, k + 1));
        double[] out = new double[N];
        return Case.of(N, i -> {
            for (Shape shape : scene) {
                if (shape.area() > i) break;
                out[i] += shape.area();
            }
        }, out);
    }

    /** The class that the call meets is put there by the kernel itself. */
    static Case anItemStoresAReceiverOfAnotherClass() {
        Shape[] shapes = filled(new Shape[N], Circle::new);
        double[] out = new double[N];
        return Case.of(N, i -> {
            for (int k = 0; k < 3; k++) {
                out[i] += shapes[i].area();
                if (i % 3 == k) shapes[i] = new Frame(k);
            }
        }, out, shapes);
    }

    @InEachWay
    void aNewClassAtALaterLaunchIsCompiledOnce(Device device) {
        Shape anonymous = new Rectangle(3) {
            @Override
            public double area() {
                return -width;
            }
        };
        Shape lambda = () -> 0.125;
        for (Shape newcomer : new Shape[] {new Circle(1), new Frame(2), anonymous, lambda}) {
            IntFunction<Shape> shapes = k -> k == N - 1 ? newcomer : new Circle(k);
            Oracle.check(device, () -> scalesShapes(N, shapes));
            Usage again = Oracle.check(device, () -> scalesShapes(N, shapes));
            assertEquals(0, again.kernels());
        }
    }

    abstract static class Account {
        long balance = 100;

        Account() {
            balance += bonus();
        }

        final void settle(int amount) {
            if (accepts(amount)) balance += amount + fee();
        }

        private int fee() {
            return 1;
        }

        int bonus() {
            return 0;
        }

        abstract boolean accepts(int amount);
    }

    static final class Savings extends Account {
        private int rate = 3;

        /** Overrides nothing, since the other is private. */
        int fee() {
            return 1000;
        }

        /** The constructor of the superclass calls this before the rate is set. */
        @Override
        int bonus() {
            return rate + 5;
        }

        @Override
        boolean accepts(int amount) {
            return rate++ * amount % 2 == 0;
        }
    }

    static final class Frozen extends Account {
        @Override
        boolean accepts(int amount) {
            if (amount == 151) throw new IllegalStateException("frozen");
            return false;
        }
    }

    private static Case settles(int factor) {
        Account[] accounts = filled(new Account[N], k -> k % 3 == 1 ? new Frozen() : new Savings());
        return Case.of(N, i -> accounts[i].settle(i * factor), (Object) accounts);
    }

    static Case templateMethodsAndPrivateOnes() {
        return settles(2);
    }

    static Case oneOverrideThrows() {
        return settles(1).throwingIf(true);
    }

    static Case aConstructorCallsAnOverride() {
        long[] out = new long[N];
        return Case.of(N, i -> {
            Account account = i % 2 == 0 ? new Savings() : new Frozen();
            out[i] = account.balance * 100 + account.bonus();
        }, out);
    }

    interface Source<T> {
        T next(T seed);
    }

    static class Widening implements Source<Rectangle> {
        @Override
        public Rectangle next(Rectangle seed) {
            return new Rectangle(seed.width + 1);
        }
    }

    static final class Framing extends Widening {
        @Override
        public Frame next(Rectangle seed) {
            return new Frame(super.next(seed).width);
        }
    }

    static Case bridgesForGenericsAndCovariantResults() {
        Widening[] sources = filled(new Widening[N], k -> k % 3 == 0 ? new Framing() : new Widening());
        double[] out = new double[N];
        return Case.of(N, i -> {
            Source<Rectangle> source = sources[i];
            out[i] = source.next(sources[i].next(new Rectangle(i))).area();
        }, out);
    }

    interface Visitor {
        int visit(Leaf leaf);

        int visit(Twig twig);
    }

    interface Part {
        int accept(Visitor visitor);
    }

    record Leaf(int size) implements Part {
        @Override
        public int accept(Visitor visitor) {
            return visitor.visit(this);
        }
    }

    record Twig(int length) implements Part {
        @Override
        public int accept(Visitor visitor) {
            return visitor.visit(this);
        }
    }

    static Case doubleDispatchToAnonymousClasses() {
        Part[] parts = filled(new Part[N], k -> k % 5 < 2 ? new Leaf(k) : new Twig(k));
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = parts[i].accept(new Visitor() {
            @Override
            public int visit(Leaf leaf) {
                return leaf.size() * i;
            }

            @Override
            public int visit(Twig twig) {
                return twig.length() + parts.length;
            }
        }), out);
    }

    static final class Modular {
        final int value;

        Modular(int value) {
            this.value = value;
        }

        @Override
        public boolean equals(Object other) {
            return other != null && getClass() == other.getClass() && value % 4 == ((Modular) other).value % 4;
        }

        @Override
        public int hashCode() {
            return value % 4;
        }
    }

    static Case equalsThroughObject() {
        Object[] things = {new Modular(1), new Object(), new Modular(5), new int[1], new Modular(2), new Frozen()};
        int[] out = new int[N];
        return Case.of(N, i -> {
            for (Object thing : things) out[i] = mix(out[i], things[i % 6].equals(thing));
        }, out);
    }

    /** An override that cannot be compiled costs only the items that reach it. */
    static Case oneOverrideTakesALock() {
        Shape locking = new Rectangle(5) {
            @Override
            public synchronized double area() {
                return 7;
            }
        };
        return scalesShapes(N, k -> k == 40 ? locking : shape(k, k)).leaving(1);
    }
}
