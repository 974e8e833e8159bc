package example.llm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MainTest {
    private static final String PROMPT = "ABC";

    @TempDir
    private Path folder;

    @BeforeEach
    void writeModel() throws IOException {
        TinyModel.write(folder);
    }

    @Test
    void onAGpuTheWeightsGoUpOnceAndNoLogitsComeBack() throws Exception {
        int few = 2, more = 12;
        Program shorter = Program.run(folder, "ptx", folder.toString(), PROMPT, "--tokens", "" + few);
        Program longer = Program.run(folder, "ptx", folder.toString(), PROMPT, "--tokens", "" + more);
        assertEquals(0, longer.status(), longer.err());
        assertEquals(likeliest(more, Layout.ROWS) + "\n", longer.out());
        assertTrue(longer.err().contains("Loading tensors: 0 of 21"), longer.err());
        assertTrue(longer.err().matches("(?s).*Decoding: 11 tokens in [\\d.]+ s, [\\d.]+ tokens a second\n"));
        assertEquals(0, longer.count("violations"));

        // The context is as long as the text, so each token adds a row of RoPE's table, the caches and the scores.
        long rows = Float.BYTES * (10 + 2 * 2 * 20 + 6), logits = Float.BYTES * TinyModel.VOCABULARY;
        for (String way : List.of("bytes_to_device", "bytes_to_host")) {
            long perToken = (longer.count(way) - shorter.count(way)) / (more - few);
            assertTrue(perToken < rows + logits, perToken + " " + way + " for each token");
        }
    }

    @Test
    void badInputIsOneLineAndAStatus() throws Exception {
        Program program = Program.run(folder, "cpu", "absent", PROMPT);
        assertEquals(1, program.status());
        assertEquals("llm: absent is not a folder\n", program.err());
    }

    @Test
    void theTextEndsWhereTheContextDoes() throws IOException {
        TinyModel.configure(folder, "{max_position_embeddings: 7}");
        assertEquals(likeliest(7 - PROMPT.length(), Layout.PANELS) + "\n", generated());
    }

    @Test
    void theTextEndsBeforeAStopToken() throws IOException {
        String text = likeliest(6, Layout.PANELS);
        char stop = text.charAt(5);
        Files.writeString(folder.resolve("generation_config.json"), "{\"eos_token_id\": [200, " + (int) stop + "]}");
        assertEquals(text.substring(0, text.indexOf(stop)) + "\n", generated());
    }

    @Test
    void aCharacterOfSeveralTokensIsPrintedWhole() {
        String text = "na\u00efve \u65e5\u672c \ud83d\ude00!";
        try (Tokenizer tokenizer = new Tokenizer(folder)) {
            assertEquals(text + "\n", printedBy(() -> {
                Printer printer = new Printer(tokenizer, tokenizer.encode(PROMPT));
                tokenizer.encode(text).forEach(printer::add);
                printer.finish();
            }));
        }
    }

    private String generated() {
        return Devices.on("cpu", () -> printedBy(() -> Main.run(Options.parse(folder.toString(), PROMPT))));
    }

    /** The prompt's continuation, from the JVM's logits. */
    private String likeliest(int count, Layout layout) {
        Model model = TinyModel.load(folder, layout);
        List<Integer> tokens = new ArrayList<>(PROMPT.chars().boxed().toList());
        StringBuilder text = new StringBuilder();
        while (text.length() < count) {
            float[] logits = Devices.logits("jvm", model, tokens)[tokens.size() - 1];
            tokens.add(IntStream.range(0, logits.length).reduce(0, (a, b) -> logits[b] > logits[a] ? b : a));
            text.appendCodePoint(tokens.getLast());
        }
        return text.toString();
    }

    private static String printedBy(Runnable work) {
        PrintStream original = System.out;
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        System.setOut(new PrintStream(bytes, true, UTF_8));
        try {
            work.run();
        } finally {
            System.setOut(original);
        }
        return bytes.toString(UTF_8);
    }
}
