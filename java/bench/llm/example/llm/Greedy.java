package example.llm;

/** What the benchmarks time: each step feeds one token and takes the likeliest next one. */
final class Greedy {
    static final int FIRST_TOKEN = 1;

    /** The tokens that follow {@link #FIRST_TOKEN}. A stop token does not end them. */
    static int[] decode(Transformer transformer, int count) {
        Sampler sampler = new Sampler(0, 0);
        int[] tokens = new int[count];
        for (int position = 0; position < count; position++) {
            transformer.feed(position == 0 ? FIRST_TOKEN : tokens[position - 1], position);
            tokens[position] = sampler.choose(transformer.logits());
        }
        return tokens;
    }

    private Greedy() {}
}
