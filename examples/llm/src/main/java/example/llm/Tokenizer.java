package example.llm;

import static example.llm.BadInput.require;

import ai.djl.huggingface.tokenizers.HuggingFaceTokenizer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Turns text into tokens and back, as the folder's {@code tokenizer.json} says. */
final class Tokenizer implements AutoCloseable {
    static {
        // Otherwise DJL reports its use over the network, and on a host with a GPU downloads a library.
        System.setProperty("ai.djl.offline", "true");
        System.setProperty("OPT_OUT_TRACKING", "true");
    }

    private final HuggingFaceTokenizer library;

    Tokenizer(Path folder) {
        Path file = folder.resolve("tokenizer.json");
        require(Files.isRegularFile(file), "%s is missing", file);
        try {
            library = HuggingFaceTokenizer.newInstance(file, Map.of("truncation", "false", "padding", "false"));
        } catch (IOException | RuntimeException e) {
            throw new BadInput("cannot use " + file + ": " + e.getMessage());
        }
    }

    List<Integer> encode(String text) {
        return Arrays.stream(library.encode(text).getIds()).mapToObj(Math::toIntExact).toList();
    }

    /** It leaves out special tokens, such as those that mark a chat's turns. */
    String decode(List<Integer> tokens) {
        return library.decode(tokens.stream().mapToLong(token -> token).toArray(), true);
    }

    @Override
    public void close() {
        library.close();
    }
}
