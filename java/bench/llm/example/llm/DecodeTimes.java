package example.llm;

import dev.sunda.bench.Machine;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/**
 * Times the example's decoding on the CPU beside its peers: {@code DecodeTimes STREAM_CLASSES FOLDER [TOKENS [TURNS]]}.
 * Each side has a JVM of its own, they take turns, and all must choose the same tokens. Several cores must be idle,
 * since the Vector API version's barriers suffer most from other programs.
 */
final class DecodeTimes {
    private static final int TOKENS = 128, TURNS = 12;
    /** The slow sides take only one turn in so many. */
    private static final int SLOW_PERIOD = 4;

    private record Side(String name, int period, Process process, List<Double> speeds) {
        String answer() throws IOException {
            String line = process.inputReader().readLine();
            if (line == null) throw new IOException(name + " has failed");
            return line;
        }

        /** Gives the tokens. */
        String takeTurn() throws IOException {
            process.getOutputStream().write('\n');
            process.getOutputStream().flush();
            String[] answer = answer().split(" ", 2);
            speeds.add(Double.valueOf(answer[0]));
            return answer[1];
        }

        double best() {
            return Collections.max(speeds);
        }
    }

    public static void main(String[] args) throws IOException {
        String tokens = args.length > 2 ? args[2] : "" + TOKENS, classes = System.getProperty("java.class.path");
        int turns = args.length > 3 ? Integer.parseInt(args[3]) : TURNS;
        List<String> panels = List.of(args[1], tokens, "example", "PANELS");
        List<String> rows = List.of(args[1], tokens, "example", "ROWS");
        String[] cpu = {"-Dsunda.device=cpu", "-Dsunda.strict=true"};
        Side vector = start("Vector API", 1, classes, List.of(args[1], tokens, "vector", "ROWS"),
                "--add-modules=jdk.incubator.vector", "-Djdk.incubator.vector.VECTOR_ACCESS_OOB_CHECK=0");
        // The JVM's scalar code is faster along rows.
        Side streams = start("Parallel streams", SLOW_PERIOD, args[0] + File.pathSeparator + classes, rows);
        List<Side> sides = List.of(start("Sunda, default settings", 1, classes, panels),
                start("Sunda on `cpu`", 1, classes, panels, cpu),
                start("Sunda on `cpu`, with a GPU's layout", SLOW_PERIOD, classes, rows, cpu), vector, streams);

        String agreed = null;
        for (int turn = 0; turn < turns; turn++) {
            for (Side side : sides) {
                if (turn % side.period != 0) continue;
                String chosen = side.takeTurn();
                if (agreed != null && !agreed.equals(chosen)) {
                    throw new AssertionError(side.name + " chose " + chosen + ", and the others " + agreed);
                }
                agreed = chosen;
            }
        }

        System.out.printf("%s tokens in each of %d turns; %s, %s%n%n", tokens, turns, Machine.describe(),
                Machine.processor());
        System.out.println("| Tokens a second | First turn | Median | Best | Over streams | Over the Vector API |");
        System.out.println("|---|---:|---:|---:|---:|---:|");
        for (Side side : sides) {
            double median = side.speeds.stream().sorted().toList().get(side.speeds.size() / 2);
            System.out.printf(Locale.ROOT, "| %s | %.1f | %.1f | %.1f | %.2f | %.2f |%n", side.name,
                    side.speeds.getFirst(), median, side.best(), side.best() / streams.best(),
                    side.best() / vector.best());
        }
    }

    /** The JVM ends when this one does, since its input then closes. */
    private static Side start(String name, int period, String classes, List<String> arguments, String... options)
            throws IOException {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java",
                "--enable-native-access=ALL-UNNAMED", "-Dsunda.cache.disk=off", "-cp", classes));
        command.addAll(List.of(options));
        command.add(DecodeSide.class.getName());
        command.addAll(arguments);
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        Side side = new Side(name, period, process, new ArrayList<>());
        side.answer();
        return side;
    }

    private DecodeTimes() {}
}
