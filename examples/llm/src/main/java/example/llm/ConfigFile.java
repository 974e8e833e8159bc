package example.llm;

import static example.llm.BadInput.require;
import static java.util.Objects.requireNonNullElse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A model's {@code config.json}. Whatever would change the arithmetic is either understood or refused. */
record ConfigFile(String modelType, String hiddenAct, Boolean attentionBias, Boolean mlpBias, Object quantizationConfig,
        Integer numHiddenLayers, Integer hiddenSize, Integer intermediateSize, Integer numAttentionHeads,
        Integer numKeyValueHeads, Integer headDim, Integer vocabSize, Integer maxPositionEmbeddings, Float rmsNormEps,
        Boolean tieWordEmbeddings, Double ropeTheta, RopeEntry ropeScaling, RopeEntry ropeParameters) {
    /** Version 5 of the transformers library calls it {@code rope_parameters}, and keeps theta in it. */
    record RopeEntry(String ropeType, String type, Double ropeTheta, Double factor, Double lowFreqFactor,
            Double highFreqFactor, Integer originalMaxPositionEmbeddings) {}

    /** The token is a number, or a list of them. */
    record Stops(Object eosTokenId) {}

    static Config read(Path folder) {
        require(Files.isDirectory(folder), "%s is not a folder", folder);
        return Json.read(folder.resolve("config.json"), ConfigFile.class).toConfig();
    }

    /** The tokens that end a text. */
    static Set<Integer> stopTokens(Path folder) {
        return Stream.of(folder.resolve("config.json"), folder.resolve("generation_config.json"))
                .filter(Files::exists)
                .map(file -> Json.read(file, Stops.class).eosTokenId)
                .<Object>flatMap(tokens -> tokens instanceof List<?> list ? list.stream() : Stream.of(tokens))
                .flatMap(token -> token instanceof Number number ? Stream.of(number.intValue()) : Stream.empty())
                .collect(Collectors.toSet());
    }

    private Config toConfig() {
        require("llama".equals(modelType), "config.json has the model_type %s, and only llama is supported", modelType);
        require(hiddenAct == null || hiddenAct.equals("silu"),
                "config.json has the hidden_act %s, and only silu is supported", hiddenAct);
        require(!requireNonNullElse(attentionBias, false) && !requireNonNullElse(mlpBias, false),
                "config.json asks for biases, which are not supported");
        require(quantizationConfig == null, "config.json describes a quantised model, which is not supported");
        int width = positive(hiddenSize, "hidden_size"), heads = positive(numAttentionHeads, "num_attention_heads");
        int kvHeads = positive(requireNonNullElse(numKeyValueHeads, heads), "num_key_value_heads");
        int headSize = positive(requireNonNullElse(headDim, width / heads), "head_dim");
        require(heads % kvHeads == 0, "config.json has %d heads, which cannot form %d equal groups", heads, kvHeads);
        require(headSize % 2 == 0, "config.json has heads of %d elements, which RoPE cannot pair", headSize);
        return new Config(positive(numHiddenLayers, "num_hidden_layers"), width,
                positive(intermediateSize, "intermediate_size"), heads, kvHeads, headSize,
                positive(vocabSize, "vocab_size"), positive(maxPositionEmbeddings, "max_position_embeddings"),
                positive(requireNonNullElse(rmsNormEps, 1e-6f), "rms_norm_eps"), rope(),
                requireNonNullElse(tieWordEmbeddings, false));
    }

    private Rope rope() {
        RopeEntry entry = ropeScaling != null ? ropeScaling : ropeParameters;
        double theta = positive(
                requireNonNullElse(entry == null ? null : entry.ropeTheta, requireNonNullElse(ropeTheta, 1e4)),
                "rope_theta");
        String kind = entry == null ? null : entry.ropeType != null ? entry.ropeType : entry.type;
        if (kind == null || kind.equals("default")) return Rope.unscaled(theta);
        require(kind.equals("llama3"), "config.json has the RoPE scaling %s, and only llama3 is supported", kind);
        double low = positive(entry.lowFreqFactor, "low_freq_factor");
        double high = positive(entry.highFreqFactor, "high_freq_factor");
        require(low < high, "config.json needs a high_freq_factor above its low_freq_factor");
        return new Rope(theta, positive(entry.factor, "factor"), low, high,
                positive(entry.originalMaxPositionEmbeddings, "original_max_position_embeddings"));
    }

    private static <T extends Number> T positive(T value, String key) {
        require(value != null && value.doubleValue() > 0, "config.json needs a positive %s", key);
        return value;
    }
}
