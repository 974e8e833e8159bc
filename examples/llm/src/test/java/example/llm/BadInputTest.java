package example.llm;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadInputTest {
    @TempDir
    private Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {model_type: gpt2}                   | model_type gpt2, and only llama
            {hidden_act: gelu}                   | hidden_act gelu
            {attention_bias: true}               | biases
            {quantization_config: {bits: 4}}     | quantised
            {rope_scaling: {type: linear}}       | RoPE scaling linear
            {rope_scaling: {rope_type: llama3}}  | positive low_freq_factor
            {hidden_size: null}                  | positive hidden_size
            {num_attention_heads: 0}             | positive num_attention_heads
            {hidden_size: wide}                  | config.json has bad JSON
            {num_key_value_heads: 4}             | 6 heads, which cannot form 4 equal groups
            {head_dim: 5}                        | RoPE cannot pair
            {num_hidden_layers: 3}               | no tensor model.layers.2.input_layernorm.weight
            {intermediate_size: 60}              | has the shape [50, 36], but config.json implies [60, 36]
            {max_position_embeddings: 2}         | the prompt has 2 tokens, which leaves no room
            """)
    void configurations(String changes, String message) throws IOException {
        TinyModel.configure(TinyModel.write(folder), changes);
        assertRefused(message, "AB");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            config.json                  |                                  | config.json is missing
            config.json                  | ''                               | config.json is empty
            tokenizer.json               |                                  | tokenizer.json is missing
            tokenizer.json               | {}                               | cannot use
            model.safetensors.index.json |                                  | has no model.safetensors
            model.safetensors.index.json | {}                               | no proper weight_map
            shard1.safetensors           |                                  | shard1.safetensors is missing
            shard1.safetensors           | abc                              | shard1.safetensors is cut short
            shard1.safetensors           | version https://git-lfs.example  | without Git LFS
            """)
    void files(String name, String contents, String message) throws IOException {
        Path file = TinyModel.write(folder, tensor -> "BF16", 2).resolve(name);
        if (contents == null) Files.delete(file);
        else Files.writeString(file, contents);
        assertRefused(message, "AB");
    }

    @Test
    void weightsThatEndEarly() throws IOException {
        Path file = TinyModel.write(folder).resolve("model.safetensors");
        Files.write(file, Arrays.copyOf(Files.readAllBytes(file), (int) Files.size(file) - 1));
        assertRefused("model.safetensors is cut short", "AB");
    }

    @Test
    void weightsOfAnotherType() throws IOException {
        TinyModel.write(folder, tensor -> "I16", 1);
        assertRefused("has the type I16", "AB");
    }

    @Test
    void arguments() throws IOException {
        TinyModel.write(folder);
        assertRefused("usage:");
        assertRefused("usage:", "AB", "--tokens");
        assertRefused("no option --top", "AB", "--top", "5");
        assertRefused("--tokens cannot be many", "AB", "--tokens", "many");
        assertRefused("--tokens must be 1 or more", "AB", "--tokens", "0");
        assertRefused("--temperature must be 0 or more", "AB", "--temperature", "NaN");
        assertRefused("the prompt is empty", "");
        assertRefused("tokens that the model does not have", "z");
        folder = folder.resolve("elsewhere");
        assertRefused("elsewhere is not a folder", "AB");
    }

    private void assertRefused(String expected, String... arguments) {
        String[] words = Stream.concat(Stream.of(folder.toString()), Stream.of(arguments)).toArray(String[]::new);
        String message = assertThrows(BadInput.class, () -> Main.run(Options.parse(words))).getMessage();
        assertTrue(message.contains(expected), message);
    }
}
