package example.llm;

import static example.llm.BadInput.require;

import dev.sunda.OffloadException;
import dev.sunda.Resident;
import dev.sunda.Sunda;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Continues a prompt. The text goes to standard output, and progress and speed to standard error. */
public final class Main {
    public static void main(String[] args) {
        try {
            run(Options.parse(args));
        } catch (BadInput | OffloadException e) {
            fail(e.getMessage());
        } catch (OutOfMemoryError e) {
            fail("the heap is too small for this model and text; raise it, as in java -Xmx8g");
        }
    }

    @SuppressWarnings("try")
    static void run(Options options) {
        Config config = ConfigFile.read(options.folder());
        Set<Integer> stops = ConfigFile.stopTokens(options.folder());
        try (Tokenizer tokenizer = new Tokenizer(options.folder())) {
            List<Integer> tokens = new ArrayList<>(tokenizer.encode(options.prompt()));
            int prompt = tokens.size();
            require(prompt > 0, "the prompt is empty");
            require(prompt < config.maxContext(), "the prompt has %d tokens, which leaves no room in the model's %d",
                    prompt, config.maxContext());
            require(tokens.stream().allMatch(token -> token < config.vocabulary()),
                    "tokenizer.json gives tokens that the model does not have");
            int context = prompt + Math.min(options.tokens(), config.maxContext() - prompt);
            Transformer transformer = new Transformer(load(options.folder(), config), context);
            Sampler sampler = new Sampler(options.temperature(), options.seed());

            try (Resident scope = Sunda.resident(transformer.arrays())) {
                long start = System.nanoTime();
                try (Progress progress = new Progress("Reading the prompt", prompt)) {
                    for (int position = 0; position < prompt; position++) {
                        transformer.feed(tokens.get(position), position);
                        progress.step();
                    }
                    tokens.add(sampler.choose(transformer.logits()));
                }
                long prompted = System.nanoTime();
                Printer printer = new Printer(tokenizer, tokens.subList(0, prompt));
                while (!stops.contains(tokens.getLast())) {
                    printer.add(tokens.getLast());
                    if (tokens.size() == context) break;
                    transformer.feed(tokens.getLast(), tokens.size() - 1);
                    tokens.add(sampler.choose(transformer.logits()));
                }
                printer.finish();
                report("Prompt", prompt, prompted - start);
                report("Decoding", tokens.size() - prompt - 1, System.nanoTime() - prompted);
            }
        }
    }

    private static Model load(Path folder, Config config) {
        Safetensors files = new Safetensors(folder);
        try (Progress progress = new Progress("Loading tensors", files.count())) {
            return Model.of(config, Layout.suiting(System.getProperty("sunda.device", "auto")), (name, shape) -> {
                progress.step();
                return files.read(name, shape);
            });
        }
    }

    private static void report(String stage, int tokens, long nanos) {
        System.err.printf(Locale.ROOT, "%s: %d tokens in %.2f s, %.1f tokens a second%n",
                stage, tokens, nanos / 1e9, tokens * 1e9 / nanos);
    }

    private static void fail(String message) {
        System.err.println("llm: " + message);
        System.exit(1);
    }

    private Main() {}
}
