package dev.sunda.kit;

import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** What the command line and {@code OUT} ask for. Paths are absolute, since child processes run elsewhere. */
record Options(String driver, Optional<Path> sanitizer, Optional<Path> cublas, boolean quick, Pattern only,
        Path results) {
    private static final String USAGE = """
            usage: run [--driver FILE] [--sanitizer FILE] [--cublas FILE] [--quick] [--only REGEX]
              --driver FILE     the CUDA driver to load, in place of libcuda.so.1
              --sanitizer FILE  the compute-sanitizer to run, even on the simulator
              --cublas FILE     the cuBLAS library to load, in place of the host's
              --quick           time a few items only, to check the kit itself
              --only REGEX      only the workloads, targets, test classes, "recording" or "jobs" whose name has a match
            The results go to the folder $OUT, or else to ./gpu-results.""";

    static final class Unusable extends Exception {
        private static final long serialVersionUID = 1;

        Unusable(String reason) {
            super(reason + "\n" + USAGE);
        }
    }

    static Options parse(List<String> arguments) throws Unusable {
        String driver = "libcuda.so.1";
        Path sanitizer = null, cublas = null;
        boolean quick = false;
        Pattern only = Pattern.compile("");
        for (Iterator<String> words = arguments.iterator(); words.hasNext(); ) {
            String word = words.next();
            if (word.equals("--quick")) quick = true;
            else if (word.equals("--driver") && words.hasNext()) driver = absolute(words.next()).toString();
            else if (word.equals("--sanitizer") && words.hasNext()) sanitizer = absolute(words.next());
            else if (word.equals("--cublas") && words.hasNext()) cublas = absolute(words.next());
            else if (word.equals("--only") && words.hasNext()) only = pattern(words.next());
            else throw new Unusable("cannot use the argument " + word);
        }
        String out = System.getenv().getOrDefault("OUT", "");
        Path results = absolute(out.isEmpty() ? "gpu-results" : out);
        return new Options(driver, Optional.ofNullable(sanitizer), Optional.ofNullable(cublas), quick, only, results);
    }

    List<String> chosen(List<String> names) {
        return names.stream().filter(only.asPredicate()).toList();
    }

    private static Pattern pattern(String regex) throws Unusable {
        try {
            return Pattern.compile(regex);
        } catch (PatternSyntaxException e) {
            throw new Unusable(e.getMessage());
        }
    }

    private static Path absolute(String path) {
        return Path.of(path).toAbsolutePath();
    }
}
