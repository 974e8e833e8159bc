package dev.sunda;

/**
 * Says that a lambda could not run on the chosen device, and why. With {@code -Dsunda.strict=true} it takes the place
 * of a move to the JVM. An exception that the lambda itself throws is never wrapped in one.
 *
 * <pre>{@code
 * try {
 *     Sunda.forEach(n, i -> System.out.println(i));
 * } catch (OffloadException refusal) {
 *     System.err.println(refusal.getMessage());
 * }
 * }</pre>
 */
public final class OffloadException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /**
     * Creates an exception with no cause. The native library calls this constructor.
     *
     * @param message what could not be done, and why
     */
    public OffloadException(String message) {
        super(message);
    }

    /**
     * Creates an exception with a cause.
     *
     * @param message what could not be done, and why
     * @param cause the failure behind it
     */
    public OffloadException(String message, Throwable cause) {
        super(message, cause);
    }
}
