package example.llm;

import java.util.ArrayList;
import java.util.List;

/**
 * Prints text as its tokens arrive. A token's text can depend on those before it, and can end inside a character, so
 * new tokens are decoded after some that are printed already, and wait until their last character is whole.
 */
final class Printer {
    private static final String PART_OF_A_CHARACTER = "\uFFFD";

    private final Tokenizer tokenizer;
    private final List<Integer> tokens;
    private int printed;

    Printer(Tokenizer tokenizer, List<Integer> prompt) {
        this.tokenizer = tokenizer;
        tokens = new ArrayList<>(prompt);
        printed = tokens.size();
    }

    void add(int token) {
        tokens.add(token);
        String text = unprinted();
        if (text.isEmpty() || text.endsWith(PART_OF_A_CHARACTER)) return;
        System.out.print(text);
        System.out.flush();
        tokens.subList(0, printed).clear();
        printed = tokens.size();
    }

    void finish() {
        System.out.println(unprinted());
    }

    private String unprinted() {
        String text = tokenizer.decode(tokens);
        return text.substring(Math.min(text.length(), tokenizer.decode(tokens.subList(0, printed)).length()));
    }
}
