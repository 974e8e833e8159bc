package dev.sunda.internal.reduce;

import dev.sunda.FloatBinaryOperator;
import java.util.function.BinaryOperator;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.LongBinaryOperator;

/** An array and an operator, with the steps that a {@link Scan} needs. */
public interface Sequence {
    Object array();

    Object operator();

    /** Replaces the right element by its combination with the left. */
    void combine(int left, int right);

    /** The same for a range to its right, in a loop that the JIT can vectorise. */
    void combine(int left, int from, int to);

    /** Replaces each of some elements, at least one, by the total so far. */
    void accumulate(int first, int count, int stride);

    /** One whose operations take several cycles each. */
    interface FloatingPoint extends Sequence {
        /** Accumulates four consecutive runs of elements side by side, so that none waits for its last result. */
        void accumulateFour(int first, int count);
    }

    record OfInts(int[] array, IntBinaryOperator operator) implements Sequence {
        @Override
        public void combine(int left, int right) {
            array[right] = operator.applyAsInt(array[left], array[right]);
        }

        @Override
        public void combine(int left, int from, int to) {
            int carry = array[left];
            for (int right = from; right < to; right++) {
                array[right] = operator.applyAsInt(carry, array[right]);
            }
        }

        @Override
        public void accumulate(int first, int count, int stride) {
            int total = array[first];
            for (int k = 1; k < count; k++) {
                array[first + k * stride] = total = operator.applyAsInt(total, array[first + k * stride]);
            }
        }
    }

    record OfLongs(long[] array, LongBinaryOperator operator) implements Sequence {
        @Override
        public void combine(int left, int right) {
            array[right] = operator.applyAsLong(array[left], array[right]);
        }

        @Override
        public void combine(int left, int from, int to) {
            long carry = array[left];
            for (int right = from; right < to; right++) {
                array[right] = operator.applyAsLong(carry, array[right]);
            }
        }

        @Override
        public void accumulate(int first, int count, int stride) {
            long total = array[first];
            for (int k = 1; k < count; k++) {
                array[first + k * stride] = total = operator.applyAsLong(total, array[first + k * stride]);
            }
        }
    }

    record OfFloats(float[] array, FloatBinaryOperator operator) implements FloatingPoint {
        @Override
        public void combine(int left, int right) {
            array[right] = operator.applyAsFloat(array[left], array[right]);
        }

        @Override
        public void combine(int left, int from, int to) {
            float carry = array[left];
            for (int right = from; right < to; right++) {
                array[right] = operator.applyAsFloat(carry, array[right]);
            }
        }

        @Override
        public void accumulate(int first, int count, int stride) {
            float total = array[first];
            for (int k = 1; k < count; k++) {
                array[first + k * stride] = total = operator.applyAsFloat(total, array[first + k * stride]);
            }
        }

        @Override
        public void accumulateFour(int first, int count) {
            float a = array[first], b = array[first + count];
            float c = array[first + 2 * count], d = array[first + 3 * count];
            for (int at = first + 1; at < first + count; at++) {
                array[at] = a = operator.applyAsFloat(a, array[at]);
                array[at + count] = b = operator.applyAsFloat(b, array[at + count]);
                array[at + 2 * count] = c = operator.applyAsFloat(c, array[at + 2 * count]);
                array[at + 3 * count] = d = operator.applyAsFloat(d, array[at + 3 * count]);
            }
        }
    }

    record OfDoubles(double[] array, DoubleBinaryOperator operator) implements FloatingPoint {
        @Override
        public void combine(int left, int right) {
            array[right] = operator.applyAsDouble(array[left], array[right]);
        }

        @Override
        public void combine(int left, int from, int to) {
            double carry = array[left];
            for (int right = from; right < to; right++) {
                array[right] = operator.applyAsDouble(carry, array[right]);
            }
        }

        @Override
        public void accumulate(int first, int count, int stride) {
            double total = array[first];
            for (int k = 1; k < count; k++) {
                array[first + k * stride] = total = operator.applyAsDouble(total, array[first + k * stride]);
            }
        }

        @Override
        public void accumulateFour(int first, int count) {
            double a = array[first], b = array[first + count];
            double c = array[first + 2 * count], d = array[first + 3 * count];
            for (int at = first + 1; at < first + count; at++) {
                array[at] = a = operator.applyAsDouble(a, array[at]);
                array[at + count] = b = operator.applyAsDouble(b, array[at + count]);
                array[at + 2 * count] = c = operator.applyAsDouble(c, array[at + 2 * count]);
                array[at + 3 * count] = d = operator.applyAsDouble(d, array[at + 3 * count]);
            }
        }
    }

    record OfObjects<T>(T[] array, BinaryOperator<T> operator) implements Sequence {
        @Override
        public void combine(int left, int right) {
            array[right] = operator.apply(array[left], array[right]);
        }

        @Override
        public void combine(int left, int from, int to) {
            T carry = array[left];
            for (int right = from; right < to; right++) {
                array[right] = operator.apply(carry, array[right]);
            }
        }

        @Override
        public void accumulate(int first, int count, int stride) {
            T total = array[first];
            for (int k = 1; k < count; k++) {
                array[first + k * stride] = total = operator.apply(total, array[first + k * stride]);
            }
        }
    }
}
