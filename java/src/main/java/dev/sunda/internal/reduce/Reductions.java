package dev.sunda.internal.reduce;

import dev.sunda.FloatBinaryOperator;
import dev.sunda.IntToFloatFunction;
import dev.sunda.internal.launch.Launcher;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongBinaryOperator;

/** Starts a {@link Reduction} of each type. */
public final class Reductions {
    public static int ofInts(int count, int identity, IntUnaryOperator map, IntBinaryOperator operator) {
        return (int) reduce(count, identity, new Terms.OfInt(map, operator));
    }

    public static long ofLongs(int count, long identity, IntToLongFunction map, LongBinaryOperator operator) {
        return reduce(count, identity, new Terms.OfLong(map, operator));
    }

    public static float ofFloats(int count, float identity, IntToFloatFunction map, FloatBinaryOperator operator) {
        long bits = reduce(count, Float.floatToRawIntBits(identity), new Terms.OfFloat(map, operator));
        return Float.intBitsToFloat((int) bits);
    }

    public static double ofDoubles(int count, double identity, IntToDoubleFunction map, DoubleBinaryOperator operator) {
        long bits = reduce(count, Double.doubleToRawLongBits(identity), new Terms.OfDouble(map, operator));
        return Double.longBitsToDouble(bits);
    }

    private static long reduce(int count, long identity, Terms terms) {
        Objects.requireNonNull(terms.map(), "map");
        Objects.requireNonNull(terms.operator(), "operator");
        Reduction reduction = new Reduction(count, OptionalLong.of(identity), terms);
        Launcher.run(reduction);
        return reduction.result();
    }

    private Reductions() {}
}
