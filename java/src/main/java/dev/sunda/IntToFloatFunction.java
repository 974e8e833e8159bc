package dev.sunda;

/**
 * What {@link java.util.function.IntToDoubleFunction} is for {@code double}, which the JDK lacks for {@code float}.
 *
 * <pre>{@code
 * IntToFloatFunction product = i -> x[i] * y[i];
 * }</pre>
 */
@FunctionalInterface
public interface IntToFloatFunction {
    /**
     * Computes the value of one item.
     *
     * @param index the item's index
     * @return its value
     */
    float applyAsFloat(int index);
}
