package example.llm;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Writes the folder of a model with made-up weights, which are exact in all three types. No size is a multiple of a
 * vector's. A token is a byte of UTF-8, and the model knows those up to {@code d}.
 */
final class TinyModel {
    static final int VOCABULARY = 101;

    private static final String CONFIG = """
            {"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 36, "intermediate_size": 50,
             "num_attention_heads": 6, "num_key_value_heads": 2, "head_dim": 10, "vocab_size": 101,
             "max_position_embeddings": 64, "rms_norm_eps": 0.001, "tie_word_embeddings": false, "rope_theta": 50,
             "rope_scaling": {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
                              "original_max_position_embeddings": 32}}""";
    private static final Gson GSON = new Gson();

    private record Tensor(String name, String type, int[] shape) {}

    static Path write(Path folder) throws IOException {
        return write(folder, name -> "BF16", 1);
    }

    static Path write(Path folder, Function<String, String> typeOfTensor, int shards) throws IOException {
        Files.createDirectories(folder);
        Files.writeString(folder.resolve("config.json"), CONFIG);
        Map<String, Integer> bytes =
                IntStream.range(0, 256).boxed().collect(Collectors.toMap("<0x%02X>"::formatted, b -> b));
        Files.writeString(folder.resolve("tokenizer.json"), GSON.toJson(Map.of(
                "model", Map.of("type", "BPE", "byte_fallback", true, "vocab", bytes, "merges", List.of()),
                "decoder", Map.of("type", "ByteFallback"))));

        List<Tensor> tensors = new ArrayList<>();
        Model.of(ConfigFile.read(folder), Layout.ROWS, (name, shape) -> {
            tensors.add(new Tensor(name, typeOfTensor.apply(name), shape));
            return new Matrix(0, 0, Matrix.Type.F32, new float[0]);
        });
        Map<String, String> index = new HashMap<>();
        for (int shard = 0; shard < shards; shard++) {
            String file = shards == 1 ? "model.safetensors" : "shard" + shard + ".safetensors";
            List<Tensor> own = tensors.subList(tensors.size() * shard / shards, tensors.size() * (shard + 1) / shards);
            writeTensors(folder.resolve(file), own);
            own.forEach(tensor -> index.put(tensor.name, file));
        }
        if (shards > 1) {
            Files.writeString(folder.resolve("model.safetensors.index.json"), GSON.toJson(Map.of("weight_map", index)));
        }
        return folder;
    }

    /** Replaces entries of the folder's configuration by those of a JSON object. */
    static Path configure(Path folder, String changes) throws IOException {
        JsonObject config = JsonParser.parseString(CONFIG).getAsJsonObject();
        config.asMap().putAll(JsonParser.parseString(changes).getAsJsonObject().asMap());
        Files.writeString(folder.resolve("config.json"), config.toString());
        return folder;
    }

    static Model load(Path folder, Layout layout) {
        return Model.of(ConfigFile.read(folder), layout, new Safetensors(folder));
    }

    private static void writeTensors(Path file, List<Tensor> tensors) throws IOException {
        Map<String, Object> entries = new HashMap<>(Map.of("__metadata__", Map.of("format", "pt")));
        ByteArrayOutputStream data = new ByteArrayOutputStream();
        for (Tensor tensor : tensors) {
            int start = data.size();
            data.write(contents(tensor));
            entries.put(tensor.name,
                    Map.of("dtype", tensor.type, "shape", tensor.shape, "data_offsets", List.of(start, data.size())));
        }
        byte[] header = GSON.toJson(entries).getBytes(StandardCharsets.UTF_8);
        Files.write(file, littleEndian(Long.BYTES + header.length).putLong(header.length).put(header).array());
        Files.write(file, data.toByteArray(), StandardOpenOption.APPEND);
    }

    private static byte[] contents(Tensor tensor) {
        int count = IntStream.of(tensor.shape).reduce(1, (a, b) -> a * b);
        ByteBuffer bytes = littleEndian(count * (tensor.type.equals("F32") ? Float.BYTES : Short.BYTES));
        Random random = new Random(tensor.name.hashCode());
        while (bytes.hasRemaining()) {
            float value = (tensor.shape.length == 1 ? 1 : 0) + (random.nextInt(81) - 40) / 128f;
            switch (tensor.type) {
                case "F32" -> bytes.putFloat(value);
                case "F16" -> bytes.putShort(Float.floatToFloat16(value));
                default -> bytes.putShort((short) (Float.floatToRawIntBits(value) >> 16));
            }
        }
        return bytes.array();
    }

    private static ByteBuffer littleEndian(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    private TinyModel() {}
}
