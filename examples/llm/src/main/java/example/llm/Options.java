package example.llm;

import static example.llm.BadInput.require;

import java.nio.file.Path;

/** What the command line asks for. */
record Options(Path folder, String prompt, int tokens, float temperature, long seed) {
    private static final String USAGE = """
            usage: java -jar llm.jar FOLDER PROMPT [--tokens N] [--temperature T] [--seed N]
              FOLDER           a Llama model: config.json, tokenizer.json and safetensors files
              --tokens N       the most tokens to generate; the default is 256
              --temperature T  how freely to choose them; the default, 0, always takes the likeliest
              --seed N         repeats the choices of another run with that seed""";

    static Options parse(String... words) {
        require(words.length >= 2 && words.length % 2 == 0,
                "give a folder, a prompt in quotes, and a value for each option%n%s", USAGE);
        int tokens = 256;
        float temperature = 0;
        long seed = System.nanoTime();
        for (int at = 2; at < words.length; at += 2) {
            try {
                switch (words[at]) {
                    case "--tokens" -> tokens = Integer.parseInt(words[at + 1]);
                    case "--temperature" -> temperature = Float.parseFloat(words[at + 1]);
                    case "--seed" -> seed = Long.parseLong(words[at + 1]);
                    default -> throw new BadInput("there is no option %s%n%s".formatted(words[at], USAGE));
                }
            } catch (NumberFormatException e) {
                throw new BadInput(words[at] + " cannot be " + words[at + 1]);
            }
        }
        require(tokens > 0, "--tokens must be 1 or more");
        require(temperature >= 0 && Float.isFinite(temperature), "--temperature must be 0 or more");
        return new Options(Path.of(words[0]), words[1], tokens, temperature, seed);
    }
}
