package example.llm;

import static example.llm.BadInput.require;
import static example.llm.VectorMaths.GRAIN;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * The example's peer: the same model with the Vector API, for rows of bf16. A thread on each core runs the whole
 * decoding loop, on its share of the rows and heads. The threads spin at five barriers in a layer, and each repeats the
 * small steps for itself, which is quicker than another barrier.
 */
final class VectorDecoder {
    private final Model model;
    private final Config config;
    private final int count, threads = Runtime.getRuntime().availableProcessors();
    private final float[] rotations, queryKeyValue, attended, change, gateUp, activated, logits;
    /** By layer and head, so that a head's rows are contiguous. */
    private final float[][][] keys, values;
    private final int[] favourites = new int[threads];
    private final AtomicInteger arrivals = new AtomicInteger();

    VectorDecoder(Model model, int count) {
        this.model = model;
        this.count = count;
        config = model.config();
        require(model.embeddings().type() == Matrix.Type.BF16
                && IntStream.of(config.width(), config.hidden(), config.headSize(), config.vocabulary())
                        .allMatch(size -> size % GRAIN == 0),
                "the Vector API version needs bf16 weights, and sizes that are multiples of %d", GRAIN);
        rotations = config.rope().table(count, config.headSize());
        queryKeyValue = new float[config.queryWidth() + 2 * config.kvWidth()];
        attended = new float[config.queryWidth()];
        change = new float[config.width()];
        gateUp = new float[2 * config.hidden()];
        activated = new float[config.hidden()];
        logits = new float[config.vocabulary()];
        keys = new float[config.layers()][config.kvHeads()][count * config.headSize()];
        values = new float[config.layers()][config.kvHeads()][count * config.headSize()];
    }

    /** As {@link Greedy#decode}. */
    int[] decode() throws InterruptedException {
        arrivals.set(0);
        List<Thread> others = IntStream.range(1, threads)
                .mapToObj(number -> Thread.ofPlatform().daemon().start(() -> new Worker(number).decode()))
                .toList();
        int[] tokens = new Worker(0).decode();
        for (Thread other : others) other.join();
        return tokens;
    }

    private final class Worker {
        private final int number, headSize = config.headSize();
        private final float[] residual = new float[config.width()], normalised = new float[config.width()];
        private final float[] operand = new float[IntStream.of(config.width(), config.hidden(), config.queryWidth())
                .max().orElseThrow()];
        private final float[] query = new float[headSize], scores = new float[count + GRAIN];
        private int barriers;

        Worker(int number) {
            this.number = number;
        }

        int[] decode() {
            int[] tokens = new int[count];
            for (int position = 0; position < count; position++) {
                embed(position == 0 ? Greedy.FIRST_TOKEN : tokens[position - 1]);
                for (int n = 0; n < config.layers(); n++) layer(n, position);
                tokens[position] = likeliest();
            }
            return tokens;
        }

        private void embed(int token) {
            short[] bf16 = (short[]) model.embeddings().values();
            for (int i = 0; i < residual.length; i++) {
                residual[i] = Float.intBitsToFloat(bf16[token * residual.length + i] << 16);
            }
        }

        private void layer(int n, int position) {
            Model.Layer layer = model.layers().get(n);
            times(layer.queryKeyValue(), normalise(layer.attentionNorm()), queryKeyValue);
            int heads = config.heads(), first = heads * number / threads;
            for (int head = first; head < heads * (number + 1) / threads; head++) attend(n, head, position);
            barrier();
            addProduct(layer.attentionOutput(), attended);

            int hidden = config.hidden(), from = share(hidden, number), to = share(hidden, number + 1);
            VectorMaths.deinterleave(normalise(layer.feedForwardNorm()), operand);
            VectorMaths.product(layer.gateUp(), from, to, operand, gateUp);
            VectorMaths.product(layer.gateUp(), hidden + from, hidden + to, operand, gateUp);
            VectorMaths.swiGlu(gateUp, from, to, activated);
            barrier();
            addProduct(layer.down(), activated);
        }

        /** Each head of a group caches the group's key and value. They all store the same numbers. */
        private void attend(int n, int head, int position) {
            int shared = head / (config.heads() / config.kvHeads()), key = config.queryWidth() + shared * headSize;
            float[] ownKeys = keys[n][shared], ownValues = values[n][shared];
            rotate(head * headSize, position, query, 0);
            rotate(key, position, ownKeys, position * headSize);
            System.arraycopy(queryKeyValue, key + config.kvWidth(), ownValues, position * headSize, headSize);
            float most = Float.NEGATIVE_INFINITY, scale = 1 / (float) Math.sqrt(headSize);
            for (int t = 0; t <= position; t++) {
                scores[t] = VectorMaths.dot(query, 0, ownKeys, t * headSize, headSize) * scale;
                if (scores[t] > most) most = scores[t];
            }
            float total = VectorMaths.exponentials(scores, position + 1, most);
            VectorMaths.mix(scores, position + 1, ownValues, headSize, 1 / total, attended, head * headSize);
        }

        private void rotate(int from, int position, float[] out, int outFrom) {
            int pairs = headSize / 2, angles = position * headSize;
            for (int pair = 0; pair < pairs; pair++) {
                float cos = rotations[angles + pair], sin = rotations[angles + pairs + pair];
                float x = queryKeyValue[from + pair], y = queryKeyValue[from + pairs + pair];
                out[outFrom + pair] = x * cos - y * sin;
                out[outFrom + pairs + pair] = y * cos + x * sin;
            }
        }

        private float[] normalise(float[] gains) {
            float squares = VectorMaths.dot(residual, 0, residual, 0, residual.length);
            float scale = 1 / (float) Math.sqrt(squares / residual.length + config.epsilon());
            for (int i = 0; i < residual.length; i++) normalised[i] = residual[i] * scale * gains[i];
            return normalised;
        }

        private void addProduct(Matrix matrix, float[] x) {
            times(matrix, x, change);
            for (int i = 0; i < residual.length; i++) residual[i] += change[i];
        }

        private void times(Matrix matrix, float[] x, float[] out) {
            VectorMaths.deinterleave(x, operand);
            VectorMaths.product(matrix, share(matrix.rows(), number), share(matrix.rows(), number + 1), operand, out);
            barrier();
        }

        private int likeliest() {
            times(model.output(), normalise(model.finalNorm()), logits);
            int best = 0, end = share(logits.length, number + 1);
            float most = logits[0];
            for (int token = share(logits.length, number); token < end; token++) {
                if (logits[token] > most) most = logits[best = token];
            }
            favourites[number] = best;
            barrier();
            return Arrays.stream(favourites).reduce((a, b) -> logits[b] > logits[a] ? b : a).orElseThrow();
        }

        /** Where the given thread's rows begin. */
        private int share(int rows, int thread) {
            return rows / GRAIN * thread / threads * GRAIN;
        }

        private void barrier() {
            int everyone = ++barriers * threads;
            arrivals.incrementAndGet();
            while (arrivals.get() < everyone) Thread.onSpinWait();
        }
    }
}
