package example.llm;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.Callable;

/**
 * One side of {@link DecodeTimes}: {@code DecodeSide FOLDER TOKENS example|vector LAYOUT}. It prints a line when it is
 * ready. For each line that it then reads, it decodes, and prints its tokens a second and the tokens.
 */
final class DecodeSide {
    public static void main(String[] args) throws Exception {
        Path folder = Path.of(args[0]);
        int count = Integer.parseInt(args[1]);
        Model model = Model.of(ConfigFile.read(folder), Layout.valueOf(args[3]), new Safetensors(folder));
        Transformer transformer = new Transformer(model, count);
        Callable<int[]> decode = args[2].equals("vector")
                ? new VectorDecoder(model, count)::decode
                : () -> Greedy.decode(transformer, count);
        System.out.println("ready");
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        while (requests.readLine() != null) {
            long start = nanos();
            int[] tokens = decode.call();
            System.out.println(count * 1e9 / (nanos() - start) + " " + Arrays.toString(tokens));
        }
    }

    /** On one core, the process's own time is that of the clock, less what other programs took. */
    private static long nanos() {
        return Runtime.getRuntime().availableProcessors() == 1
                ? ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos()
                : System.nanoTime();
    }

    private DecodeSide() {}
}
