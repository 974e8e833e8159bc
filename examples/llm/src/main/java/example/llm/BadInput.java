package example.llm;

/** Something is wrong with the arguments or the model's folder. The message alone tells the user what. */
final class BadInput extends RuntimeException {
    private static final long serialVersionUID = 1;

    BadInput(String message) {
        super(message);
    }

    static void require(boolean condition, String format, Object... arguments) {
        if (!condition) throw new BadInput(format.formatted(arguments));
    }
}
