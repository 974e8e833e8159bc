package dev.sunda.internal.reduce;

import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Double.longBitsToDouble;
import static java.lang.Float.floatToRawIntBits;
import static java.lang.Float.intBitsToFloat;

import dev.sunda.FloatBinaryOperator;
import dev.sunda.IntToFloatFunction;
import java.util.Objects;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongBinaryOperator;

/** The user's two functions of a reduction, over the bits of their values, so that one algorithm serves every type. */
public interface Terms {
    Object map();

    Object operator();

    long value(int item);

    long combine(long left, long right);

    /** An item's part in a {@link Tree}, given its value. */
    long fold(int item, long bits);

    /** Runs a reduction of the API, whose identity and result are the bits of a value. */
    default long reduce(int count, long identity) {
        Objects.requireNonNull(map(), "map");
        Objects.requireNonNull(operator(), "operator");
        return Reduction.reduce(this, count, identity);
    }

    /** Terms that have the operator of others. */
    interface Derived extends Terms {
        Terms terms();

        @Override
        default Object operator() {
            return terms().operator();
        }

        @Override
        default long combine(long left, long right) {
            return terms().combine(left, right);
        }

        @Override
        default long fold(int item, long bits) {
            return terms().fold(item, bits);
        }
    }

    /** Values that are known already. The operator stands in for the map, whose class holds the kernels. */
    record OfNodes(Terms terms, long[] nodes) implements Derived {
        @Override
        public Object map() {
            return operator();
        }

        @Override
        public long value(int item) {
            return nodes[item];
        }
    }

    record OfInt(IntUnaryOperator map, IntBinaryOperator operator) implements Terms {
        @Override
        public long value(int item) {
            return map.applyAsInt(item);
        }

        @Override
        public long combine(long left, long right) {
            return operator.applyAsInt((int) left, (int) right);
        }

        @Override
        public long fold(int item, long bits) {
            int value = (int) bits;
            int left = Tree.anInt(item, Tree.LEFT), right = Tree.anInt(item, Tree.RIGHT);
            return Tree.fold(value, operator.applyAsInt(left, right));
        }
    }

    record OfLong(IntToLongFunction map, LongBinaryOperator operator) implements Terms {
        @Override
        public long value(int item) {
            return map.applyAsLong(item);
        }

        @Override
        public long combine(long left, long right) {
            return operator.applyAsLong(left, right);
        }

        @Override
        public long fold(int item, long bits) {
            long left = Tree.aLong(item, Tree.LEFT), right = Tree.aLong(item, Tree.RIGHT);
            return Tree.fold(bits, operator.applyAsLong(left, right));
        }
    }

    record OfFloat(IntToFloatFunction map, FloatBinaryOperator operator) implements Terms {
        @Override
        public long value(int item) {
            return floatToRawIntBits(map.applyAsFloat(item));
        }

        @Override
        public long combine(long left, long right) {
            return floatToRawIntBits(operator.applyAsFloat(intBitsToFloat((int) left), intBitsToFloat((int) right)));
        }

        @Override
        public long fold(int item, long bits) {
            float value = intBitsToFloat((int) bits);
            float left = Tree.aFloat(item, Tree.LEFT), right = Tree.aFloat(item, Tree.RIGHT);
            return floatToRawIntBits(Tree.fold(value, operator.applyAsFloat(left, right)));
        }
    }

    record OfDouble(IntToDoubleFunction map, DoubleBinaryOperator operator) implements Terms {
        @Override
        public long value(int item) {
            return doubleToRawLongBits(map.applyAsDouble(item));
        }

        @Override
        public long combine(long left, long right) {
            return doubleToRawLongBits(operator.applyAsDouble(longBitsToDouble(left), longBitsToDouble(right)));
        }

        @Override
        public long fold(int item, long bits) {
            double value = longBitsToDouble(bits);
            double left = Tree.aDouble(item, Tree.LEFT), right = Tree.aDouble(item, Tree.RIGHT);
            return doubleToRawLongBits(Tree.fold(value, operator.applyAsDouble(left, right)));
        }
    }
}
