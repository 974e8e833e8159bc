package example.llm;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Compares the example with what {@code tests/llm/reference.py} got from the transformers library. Its name keeps it
 * out of the usual tests, and {@code make test-llm} runs it.
 */
class ReferenceCheck {
    private static final Path CASES = Path.of(System.getProperty("llm.cases"));
    /** Of the greatest logit's magnitude. The two sides add in different orders. */
    private static final float TOLERANCE = 2e-5f;

    /** The last three are there only for the trained model. */
    record Case(String model, List<Integer> tokens, String prompt, int promptTokens, String continuation) {}

    /** The simulator is too slow for more than the first tokens of the trained model. */
    @ParameterizedTest
    @CsvSource({"trained, cpu, 1000", "trained, ptx, 2", "bf16, cpu, 1000", "f16, cpu, 1000",
            "f32, cpu, 1000", "bf16, ptx, 1000", "f16, ptx, 1000", "f32, ptx, 1000"})
    void logits(String name, String device, int mostTokens) {
        Case expected = read(name);
        Model model = TinyModel.load(Path.of(expected.model), Layout.suiting(device));
        int vocabulary = model.config().vocabulary();
        float[] wanted = new Safetensors(CASES.resolve(name)).read("logits", expected.tokens.size(), vocabulary)
                .toFloats();
        List<Integer> tokens = expected.tokens.stream().limit(mostTokens).toList();
        float[][] found = Devices.logits(device, model, tokens);
        assertArrayEquals(Devices.logits("jvm", model, tokens), found);

        double error = IntStream.range(0, found.length * vocabulary)
                .mapToDouble(i -> Math.abs(wanted[i] - found[i / vocabulary][i % vocabulary])).max().orElseThrow();
        double greatest = IntStream.range(0, wanted.length).mapToDouble(i -> Math.abs(wanted[i])).max().orElseThrow();
        String outcome = "%s on %s: %d tokens, logits of up to %.1f, off by at most %.1e"
                .formatted(name, device, found.length, greatest, error);
        System.out.println(outcome);
        assertTrue(error <= TOLERANCE * greatest, outcome);
    }

    @Test
    void theTrainedModelGivesTheSameTokensAndText(@TempDir Path scratch) throws Exception {
        Case expected = read("trained");
        try (Tokenizer tokenizer = new Tokenizer(Path.of(expected.model))) {
            assertEquals(expected.tokens.subList(0, expected.promptTokens), tokenizer.encode(expected.prompt));
        }
        Program program = Program.run(scratch, "cpu", expected.model, expected.prompt,
                "--tokens", "" + (expected.tokens.size() - expected.promptTokens));
        assertEquals(expected.continuation + "\n", program.out(), program.err());
    }

    private static Case read(String name) {
        return Json.read(CASES.resolve(name).resolve("case.json"), Case.class);
    }
}
