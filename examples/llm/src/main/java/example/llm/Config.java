package example.llm;

/**
 * The shape of a Llama model.
 *
 * @param width the length of the vector that stands for a token
 * @param hidden the length of the vector inside a feed-forward block
 * @param kvHeads the heads of keys and values, each of which serves an equal group of the query's heads
 * @param maxContext the most tokens that the model was trained to see at once
 * @param isTied whether the embeddings also serve as the output matrix
 */
record Config(int layers, int width, int hidden, int heads, int kvHeads, int headSize, int vocabulary, int maxContext,
        float epsilon, Rope rope, boolean isTied) {
    int queryWidth() {
        return heads * headSize;
    }

    int kvWidth() {
        return kvHeads * headSize;
    }
}
