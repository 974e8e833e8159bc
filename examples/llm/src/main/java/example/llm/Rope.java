package example.llm;

/**
 * Rotary position embedding: each pair of a head's elements turns by an angle that grows with the token's position.
 * Llama 3 stretches a context of {@code trainedContext} tokens by slowing some pairs by {@code factor}: those that turn
 * under {@code lowTurns} times in it, none that turn over {@code highTurns} times, and partly those between.
 */
record Rope(double theta, double factor, double lowTurns, double highTurns, int trainedContext) {
    static Rope unscaled(double theta) {
        return new Rope(theta, 1, 0, 1, 1);
    }

    /** A row for each position: the cosines of its pairs' angles, and then their sines. */
    float[] table(int context, int headSize) {
        int pairs = headSize / 2;
        float[] table = new float[Math.multiplyExact(context, headSize)];
        for (int pair = 0; pair < pairs; pair++) {
            double frequency = scaled(StrictMath.pow(theta, -(double) pair / pairs));
            for (int position = 0; position < context; position++) {
                table[position * headSize + pair] = (float) StrictMath.cos(position * frequency);
                table[position * headSize + pairs + pair] = (float) StrictMath.sin(position * frequency);
            }
        }
        return table;
    }

    private double scaled(double frequency) {
        double turns = trainedContext * frequency / (2 * Math.PI);
        double kept = Math.clamp((turns - lowTurns) / (highTurns - lowTurns), 0, 1);
        return frequency * (kept + (1 - kept) / factor);
    }
}
