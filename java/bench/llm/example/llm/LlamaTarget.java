package example.llm;

import dev.sunda.bench.GpuTimes;
import dev.sunda.bench.Outputs;
import dev.sunda.bench.targets.Run;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** For the GPU kit: the example decodes with made-up bf16 weights of Llama 3.2 1B's shape. It takes a {@link Run}. */
final class LlamaTarget {
    private static final Rope ROPE = new Rope(500_000, 32, 1, 4, 8192);
    private static final Config LLAMA_1B = new Config(16, 2048, 8192, 32, 8, 64, 128_256, 131_072, 1e-5f, ROPE, true);
    private static final Config QUICK = new Config(1, 16, 32, 4, 2, 4, 64, 131_072, 1e-5f, ROPE, true);
    private static final int TOKENS = 256, CHECKED_TOKENS = 3;
    /** The device's {@code Math.exp} may differ from the JVM's in its last place. */
    private static final double TOLERANCE = 1e-5;

    public static void main(String[] args) {
        Run run = Run.of(args);
        int count = run.size(TOKENS, CHECKED_TOKENS);
        Model model = Model.of(run.isQuick() ? QUICK : LLAMA_1B, Layout.suiting("ptx"), LlamaTarget::madeUp);
        Transformer reference = new Transformer(model, count), timed = new Transformer(model, count);
        Outputs.check(logitsOn("jvm", reference), logitsOn("ptx", timed), TOLERANCE);
        double micros = GpuTimes.on("ptx", true, timed.arrays(),
                () -> GpuTimes.warmMicros(4 * run.seconds(), () -> Greedy.decode(timed, count)));
        Run.print("llama.sunda", count * 1e6 / micros);
    }

    private static float[] logitsOn(String device, Transformer transformer) {
        return GpuTimes.on(device, true, transformer.arrays(), () -> {
            Greedy.decode(transformer, CHECKED_TOKENS);
            return transformer.logits();
        });
    }

    /** The gains of a norm are about 1, and a product is about as large as its operand. */
    private static Matrix madeUp(String name, int... shape) {
        int rows = shape.length == 1 ? 1 : shape[0], columns = shape[shape.length - 1];
        float centre = shape.length == 1 ? 1 : 0, reach = (float) Math.sqrt(3.0 / columns);
        short[] bf16 = new short[rows * columns];
        IntStream.range(0, rows).parallel().forEach(row -> {
            SplittableRandom random = new SplittableRandom((long) name.hashCode() << 32 | row);
            for (int at = row * columns; at < (row + 1) * columns; at++) {
                bf16[at] = (short) (Float.floatToRawIntBits(centre + random.nextFloat(-reach, reach)) >> 16);
            }
        });
        return new Matrix(rows, columns, Matrix.Type.BF16, bf16);
    }

    private LlamaTarget() {}
}
