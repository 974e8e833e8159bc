package dev.sunda;

/**
 * What {@link java.util.function.DoubleBinaryOperator} is for {@code double}, which the JDK lacks for {@code float}.
 *
 * <pre>{@code
 * FloatBinaryOperator least = Math::min;
 * }</pre>
 */
@FunctionalInterface
public interface FloatBinaryOperator {
    /**
     * Combines two values.
     *
     * @param left the value of the lower items
     * @param right the value of the higher items
     * @return the value of them all
     */
    float applyAsFloat(float left, float right);
}
