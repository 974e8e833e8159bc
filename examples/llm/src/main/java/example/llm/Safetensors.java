package example.llm;

import static example.llm.BadInput.require;

import com.google.gson.reflect.TypeToken;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The tensors of a folder: those of {@code model.safetensors}, or of the shards that an index lists. A file has the
 * length of its header in 8 bytes, the header in JSON, and then the data.
 */
final class Safetensors implements Model.Tensors {
    /** The format's own limit. */
    private static final int MAX_HEADER_BYTES = 100_000_000;

    record Index(Map<String, String> weightMap) {}

    record Entry(String dtype, int[] shape, long[] dataOffsets) {}

    private record Tensor(Path file, long dataStart, Entry entry) {}

    private final Path folder;
    private final Map<String, Tensor> tensors = new HashMap<>();

    Safetensors(Path folder) {
        this.folder = folder;
        Path single = folder.resolve("model.safetensors"), index = folder.resolve("model.safetensors.index.json");
        require(Files.exists(single) || Files.exists(index), "%s has no model.safetensors, nor an index of shards",
                folder);
        for (Path file : Files.exists(single) ? List.of(single) : shards(index)) readHeader(file);
    }

    int count() {
        return tensors.size();
    }

    @Override
    public Matrix read(String name, int... shape) {
        Tensor tensor = tensors.get(name);
        require(tensor != null, "the model in %s has no tensor %s", folder, name);
        Entry entry = tensor.entry;
        require(Arrays.equals(entry.shape, shape), "%s has the shape %s, but config.json implies %s",
                name, Arrays.toString(entry.shape), Arrays.toString(shape));
        Matrix.Type type = Arrays.stream(Matrix.Type.values()).filter(it -> it.name().equals(entry.dtype)).findAny()
                .orElseThrow(() -> new BadInput(name + " has the type " + entry.dtype + ", not BF16, F16 or F32"));
        int rows = shape.length == 1 ? 1 : shape[0], columns = shape[shape.length - 1];
        long size = (long) rows * columns * (type == Matrix.Type.F32 ? Float.BYTES : Short.BYTES);
        long[] range = entry.dataOffsets;
        require(range != null && range.length == 2 && range[0] >= 0 && range[1] - range[0] == size,
                "%s has offsets for %s that do not suit its shape", tensor.file, name);
        require(size <= Integer.MAX_VALUE, "%s takes 2 GiB or more, which is not supported", name);

        ByteBuffer bytes = map(tensor.file, tensor.dataStart + range[0], size);
        int count = rows * columns;
        if (type == Matrix.Type.F32) {
            float[] floats = new float[count];
            bytes.asFloatBuffer().get(floats);
            return new Matrix(rows, columns, type, floats);
        }
        short[] bits = new short[count];
        bytes.asShortBuffer().get(bits);
        return new Matrix(rows, columns, type, bits);
    }

    private static List<Path> shards(Path index) {
        Map<String, String> files = Json.read(index, Index.class).weightMap;
        require(files != null && !files.containsValue(null), "%s has no proper weight_map", index);
        return files.values().stream().distinct().map(index::resolveSibling).toList();
    }

    private void readHeader(Path file) {
        require(Files.isRegularFile(file), "%s is missing", file);
        long length = map(file, 0, Long.BYTES).getLong();
        require(length > 0 && length <= MAX_HEADER_BYTES,
                "%s is not a safetensors file; a clone made without Git LFS has only pointers to them", file);
        String header = StandardCharsets.UTF_8.decode(map(file, Long.BYTES, length)).toString();
        Json.parse(header, new TypeToken<Map<String, Entry>>() {}, file).forEach((name, entry) -> {
            boolean isTensor = entry != null && !name.equals("__metadata__");
            if (isTensor) tensors.put(name, new Tensor(file, Long.BYTES + length, entry));
        });
    }

    private static ByteBuffer map(Path file, long start, long size) {
        try (FileChannel channel = FileChannel.open(file)) {
            require(start >= 0 && start <= channel.size() - size, "%s is cut short; download it again", file);
            return channel.map(FileChannel.MapMode.READ_ONLY, start, size).order(ByteOrder.LITTLE_ENDIAN);
        } catch (IOException e) {
            throw new BadInput("cannot read " + file + ": " + e);
        }
    }
}
