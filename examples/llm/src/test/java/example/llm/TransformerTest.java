package example.llm;

import static example.llm.Layout.PANELS;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class TransformerTest {
    private static final List<Integer> TOKENS =
            IntStream.range(0, 20).mapToObj(n -> n * 37 % TinyModel.VOCABULARY).toList();

    @TempDir
    private Path scratch;

    @ParameterizedTest
    @CsvSource({"cpu, BF16", "cpu, F16", "cpu, F32", "ptx, BF16", "ptx, F16", "ptx, F32"})
    void eachDeviceAndTypeGivesTheJvmsBits(String device, String type) throws IOException {
        Layout layout = Layout.suiting(device);
        Model model = TinyModel.load(TinyModel.write(scratch.resolve(type), name -> type, 1), layout);
        assertArrayEquals(onTheJvm(layout), Devices.logits(device, model, TOKENS));
    }

    @ParameterizedTest
    @EnumSource
    void theLastLogitsAreThoseOfTheTransformersLibrary(Layout layout) throws IOException {
        // From LlamaForCausalLM in float32, with this folder and these tokens.
        float[] expected =
                {-0.429048f, 0.407377f, 0.434921f, -0.729692f, 2.758546f, 1.412249f, -1.908473f, -0.343645f};
        assertArrayEquals(expected, Arrays.copyOf(onTheJvm(layout)[TOKENS.size() - 1], expected.length), 1e-5f);
    }

    @Test
    void shardsAndMixedTypesChangeNothing() throws IOException {
        Path folder = TinyModel.write(scratch, name -> name.contains("k_proj") ? "F16" : "BF16", 3);
        assertArrayEquals(onTheJvm(PANELS), Devices.logits("jvm", TinyModel.load(folder, PANELS), TOKENS));
    }

    @Test
    void theNewerFormOfTheRopeSettingsChangesNothing() throws IOException {
        Path folder = TinyModel.configure(TinyModel.write(scratch), """
                {"rope_theta": null, "rope_scaling": null,
                 "rope_parameters": {"rope_type": "llama3", "rope_theta": 50, "factor": 8, "low_freq_factor": 1,
                                     "high_freq_factor": 4, "original_max_position_embeddings": 32}}""");
        assertArrayEquals(onTheJvm(PANELS), Devices.logits("jvm", TinyModel.load(folder, PANELS), TOKENS));
    }

    @Test
    void aTiedModelScoresWithItsEmbeddings() throws IOException {
        Path folder = TinyModel.configure(TinyModel.write(scratch), "{tie_word_embeddings: true}");
        Model model = TinyModel.load(folder, Layout.ROWS);
        assertSame(model.embeddings(), model.output());
        assertArrayEquals(Devices.logits("jvm", model, TOKENS), Devices.logits("ptx", model, TOKENS));
    }

    private float[][] onTheJvm(Layout layout) throws IOException {
        return Devices.logits("jvm", TinyModel.load(TinyModel.write(scratch.resolve("plain")), layout), TOKENS);
    }
}
