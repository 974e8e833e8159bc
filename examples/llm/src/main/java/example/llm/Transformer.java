package example.llm;

import dev.sunda.Sunda;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Runs a model over one sequence of tokens. Only launches touch its arrays, so in a resident scope on
 * {@link #arrays()} they stay on the GPU, and nothing is copied from one token to the next.
 */
final class Transformer {
    private final Model model;
    private final int context, heads, kvHeads, headSize, kvWidth;
    /** The residual stream, what the last block adds to it, and the normalised sum that the next block reads. */
    private final float[] residual, change, normalised;
    private final float[] rotations, queryKeyValue, query, scores, attended, gateUp, activated, logits;
    /** For each layer, a row for each position. */
    private final float[][] keys, values;

    /** It has room for {@code context} tokens. */
    Transformer(Model model, int context) {
        Config config = model.config();
        this.model = model;
        this.context = context;
        heads = config.heads();
        kvHeads = config.kvHeads();
        headSize = config.headSize();
        kvWidth = config.kvWidth();
        residual = new float[config.width()];
        change = new float[config.width()];
        normalised = new float[config.width()];
        rotations = config.rope().table(context, headSize);
        queryKeyValue = new float[config.queryWidth() + 2 * kvWidth];
        query = new float[config.queryWidth()];
        scores = new float[Math.multiplyExact(heads, context)];
        attended = new float[config.queryWidth()];
        gateUp = new float[2 * config.hidden()];
        activated = new float[config.hidden()];
        logits = new float[config.vocabulary()];
        keys = new float[config.layers()][Math.multiplyExact(context, kvWidth)];
        values = new float[config.layers()][context * kvWidth];
    }

    Object[] arrays() {
        return Stream.concat(model.arrays(), Stream.of(residual, change, normalised, rotations, queryKeyValue, query,
                scores, attended, gateUp, activated, logits, keys, values)).toArray();
    }

    /** Takes in a token. Each earlier position must have had its own. */
    void feed(int token, int position) {
        Objects.checkIndex(token, logits.length);
        Objects.checkIndex(position, context);
        model.embeddings().copyRow(token, change);
        for (int n = 0; n < keys.length; n++) {
            Model.Layer layer = model.layers().get(n);
            addAndNormalise(n == 0, layer.attentionNorm());
            layer.queryKeyValue().times(normalised, queryKeyValue);
            rotateAndCache(position, keys[n], values[n]);
            attend(position + 1, keys[n], values[n]);
            layer.attentionOutput().times(attended, change);

            addAndNormalise(false, layer.feedForwardNorm());
            layer.gateUp().times(normalised, gateUp);
            swiGlu();
            layer.down().times(activated, change);
        }
        addAndNormalise(false, model.finalNorm());
    }

    /** Scores each token as the next one. To read the array in a resident scope, fetch it first. */
    float[] logits() {
        model.output().times(normalised, logits);
        return logits;
    }

    /** RMSNorm. The steps are inside one item, since a sum that came back to Java would wait for the GPU. */
    private void addAndNormalise(boolean isFirst, float[] gains) {
        float epsilon = model.config().epsilon();
        int n = residual.length;
        Sunda.forEach(1, item -> {
            Sunda.forEach(n, i -> residual[i] = isFirst ? change[i] : residual[i] + change[i]);
            float squares = Sunda.reduceFloat(n, 0, i -> residual[i] * residual[i], Float::sum);
            float scale = 1 / (float) Math.sqrt(squares / n + epsilon);
            Sunda.forEach(n, i -> normalised[i] = residual[i] * scale * gains[i]);
        });
    }

    private void rotateAndCache(int position, float[] keys, float[] values) {
        int group = heads / kvHeads;
        Sunda.forEach(kvHeads, shared -> {
            for (int member = 0; member < group; member++) {
                int own = (shared * group + member) * headSize;
                rotate(position, own, query, own);
            }
            int key = query.length + shared * headSize, cached = position * kvWidth + shared * headSize;
            rotate(position, key, keys, cached);
            for (int c = 0; c < headSize; c++) values[cached + c] = queryKeyValue[key + kvWidth + c];
        });
    }

    /** Turns one head. An element's partner is half a head further on. */
    private void rotate(int position, int from, float[] out, int to) {
        int pairs = headSize / 2, angles = position * headSize;
        for (int pair = 0; pair < pairs; pair++) {
            float cos = rotations[angles + pair], sin = rotations[angles + pairs + pair];
            float x = queryKeyValue[from + pair], y = queryKeyValue[from + pairs + pair];
            out[to + pair] = x * cos - y * sin;
            out[to + pairs + pair] = y * cos + x * sin;
        }
    }

    /** Each head takes a mean of the first {@code length} values, weighted by how well their keys match its query. */
    private void attend(int length, float[] keys, float[] values) {
        float scale = 1 / (float) Math.sqrt(headSize);
        int group = heads / kvHeads;
        Sunda.forEach(heads, head -> {
            int own = head * headSize, shared = head / group * headSize, row = head * context;
            float most = Float.NEGATIVE_INFINITY, total = 0;
            for (int t = 0; t < length; t++) {
                float dot = 0;
                for (int c = 0; c < headSize; c++) dot = Math.fma(query[own + c], keys[t * kvWidth + shared + c], dot);
                most = Math.max(most, scores[row + t] = dot * scale);
            }
            for (int t = 0; t < length; t++) total += scores[row + t] = (float) Math.exp(scores[row + t] - most);
            for (int c = 0; c < headSize; c++) {
                float sum = 0;
                for (int t = 0; t < length; t++) sum = Math.fma(scores[row + t], values[t * kvWidth + shared + c], sum);
                attended[own + c] = sum / total;
            }
        });
    }

    private void swiGlu() {
        Sunda.forEach(activated.length, i -> {
            float gate = gateUp[i], up = gateUp[activated.length + i];
            activated[i] = gate / (1 + (float) Math.exp(-gate)) * up;
        });
    }
}
