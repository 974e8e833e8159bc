package example.llm;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The weights of a Llama model. Nothing changes them, so any number of transformers may share them. */
record Model(Config config, Matrix embeddings, List<Layer> layers, float[] finalNorm, Matrix output) {
    record Layer(float[] attentionNorm, Matrix queryKeyValue, Matrix attentionOutput,
            float[] feedForwardNorm, Matrix gateUp, Matrix down) {}

    /** Where the weights come from. The names are those of Hugging Face's checkpoints, and a vector is one row. */
    interface Tensors {
        Matrix read(String name, int... shape);
    }

    static Model of(Config config, Layout layout, Tensors tensors) {
        int vocabulary = config.vocabulary(), width = config.width();
        Matrix embeddings = tensors.read("model.embed_tokens.weight", vocabulary, width).in(layout);
        List<Layer> layers = IntStream.range(0, config.layers())
                .mapToObj(n -> layer(config, layout, (name, shape) ->
                        tensors.read("model.layers." + n + "." + name + ".weight", shape)))
                .toList();
        return new Model(config, embeddings, layers, tensors.read("model.norm.weight", width).toFloats(),
                config.isTied() ? embeddings : tensors.read("lm_head.weight", vocabulary, width).in(layout));
    }

    private static Layer layer(Config config, Layout layout, Tensors tensors) {
        int width = config.width(), hidden = config.hidden();
        return new Layer(
                tensors.read("input_layernorm", width).toFloats(),
                Matrix.stack(
                        tensors.read("self_attn.q_proj", config.queryWidth(), width),
                        tensors.read("self_attn.k_proj", config.kvWidth(), width),
                        tensors.read("self_attn.v_proj", config.kvWidth(), width)).in(layout),
                tensors.read("self_attn.o_proj", width, config.queryWidth()).in(layout),
                tensors.read("post_attention_layernorm", width).toFloats(),
                Matrix.stack(
                        tensors.read("mlp.gate_proj", hidden, width),
                        tensors.read("mlp.up_proj", hidden, width)).in(layout),
                tensors.read("mlp.down_proj", width, hidden).in(layout));
    }

    Stream<Object> arrays() {
        Stream<Object> ofLayers = layers.stream().flatMap(layer -> Stream.of(
                layer.attentionNorm, layer.queryKeyValue.values(), layer.attentionOutput.values(),
                layer.feedForwardNorm, layer.gateUp.values(), layer.down.values()));
        return Stream.concat(Stream.of(embeddings.values(), finalNorm, output.values()), ofLayers);
    }
}
