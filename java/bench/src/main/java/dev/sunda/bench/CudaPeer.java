package dev.sunda.bench;

import static dev.sunda.bench.targets.ArrayFiles.append;
import static dev.sunda.bench.targets.ArrayFiles.read;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Runs a workload's kernel in CUDA C, on the very values that its lambda captured. The kernel's parameters are the
 * item count, then those values in the order of their first use; an array of arrays is followed by its length.
 * So is a list of records of floats, which becomes an array of tagged unions.
 *
 * @param program {@code run_peer}, built from {@code java/bench/cuda}
 * @param modules the folder of the kernels' PTX
 * @param scratch an empty folder, for the arrays
 */
record CudaPeer(Path program, String driver, Path modules, Path scratch) {
    /** Leaves the result in the workload's output. The times go to this process's standard output. */
    void time(String entry, Workload workload, double seconds) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(program.toString(), driver,
                modules.resolve(entry + ".ptx").toString(), entry, "" + workload.items(), "" + seconds));
        Path output = scratch.resolve("output");
        for (Object value : workload.captured()) {
            command.addAll(value == workload.output()
                    ? List.of("output", append(output, value))
                    : argument(value, scratch.resolve("argument" + command.size())));
        }
        int status = new ProcessBuilder(command).inheritIO().start().waitFor();
        if (status != 0) throw new IOException(program + " ended with status " + status);
        read(output, workload.output());
    }

    private static List<String> argument(Object value, Path file) throws IOException {
        if (value instanceof Integer number) return bits(number);
        if (value instanceof Float number) return bits(Float.floatToRawIntBits(number));
        if (value instanceof Double number) return bits(Double.doubleToRawLongBits(number));
        if (value instanceof Object[] rows) {
            for (Object row : rows) append(file, row);
            return List.of("rows", file.toString(), "" + rows.length, "value", "" + rows.length);
        }
        if (value instanceof List<?> records) {
            return List.of("input", append(file, taggedUnions(records)), "value", "" + records.size());
        }
        return List.of("input", append(file, value));
    }

    /** Classes are numbered in the order in which they first appear. */
    private static int[] taggedUnions(List<?> records) {
        List<?> classes = records.stream().map(Object::getClass).distinct().toList();
        List<int[]> members = records.stream().map(record -> flattened(record).toArray()).toList();
        int size = 1 + members.stream().mapToInt(member -> member.length).max().orElse(0);
        int[] unions = new int[size * records.size()];
        for (int k = 0; k < records.size(); k++) {
            unions[k * size] = classes.indexOf(records.get(k).getClass());
            System.arraycopy(members.get(k), 0, unions, k * size + 1, members.get(k).length);
        }
        return unions;
    }

    /** The bits of a float, or of each float in a record. */
    private static IntStream flattened(Object value) {
        if (value instanceof Float number) return IntStream.of(Float.floatToRawIntBits(number));
        return Workload.fieldsOf(value).stream().flatMapToInt(CudaPeer::flattened);
    }

    private static List<String> bits(long bits) {
        return List.of("value", Long.toUnsignedString(bits));
    }
}
