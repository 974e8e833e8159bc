package dev.sunda.docs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A block of code in the README, the change log or the manual. */
record Sample(String name, String language, String code) {
    /** Maven runs the tests in the folder below it. */
    static final Path ROOT = Path.of("..");

    private static final Pattern BLOCK = Pattern.compile("(?ms)^```(java|xml|kotlin|groovy)\n(.*?)^```");
    private static final Pattern IMPORT = Pattern.compile("(?m)^import .*\n");
    private static final Pattern METHOD = Pattern.compile("(?ms)^static .*?^}\n");

    static List<Sample> all() throws IOException {
        List<Sample> samples = new ArrayList<>();
        for (Path page : pages()) {
            String text = Files.readString(page);
            for (Matcher block = BLOCK.matcher(text); block.find(); ) {
                long line = text.substring(0, block.start()).lines().count() + 1;
                samples.add(new Sample(nameOf(page) + "@" + line, block.group(1), block.group(2)));
            }
        }
        return samples;
    }

    static List<Path> pages() throws IOException {
        try (Stream<Path> files = Stream.concat(Files.list(ROOT), Files.walk(ROOT.resolve("docs")))) {
            return files.filter(file -> file.toString().endsWith(".md")).sorted().toList();
        }
    }

    static String nameOf(Path page) {
        return ROOT.relativize(page).toString();
    }

    /** Whether its lines stand, in order, in a project under {@code examples}. Those have tests of their own. */
    boolean isFromAnExample() throws IOException {
        String wanted = unindented(code);
        try (Stream<Path> files = Files.walk(ROOT.resolve("examples"))) {
            for (Path file : files.filter(it -> it.toString().matches(".*[.](java|xml|kts|gradle)")).toList()) {
                if (unindented(Files.readString(file)).contains(wanted)) return true;
            }
        }
        return false;
    }

    private static String unindented(String text) {
        return text.lines().map(String::strip).collect(Collectors.joining("\n"));
    }

    boolean needsHsail() {
        return code.contains("HsailBackend");
    }

    boolean usesForeignMemory() {
        return code.contains("MemorySegment");
    }

    /** A class {@code Example}, whose {@code run} has the statements, and which sees all that is {@link Given}. */
    String asClass() {
        String statements = METHOD.matcher(IMPORT.matcher(code).replaceAll("")).replaceAll("");
        String foreign = "import java.lang.foreign.*; import static java.lang.foreign.ValueLayout.*;";
        return """
                import dev.sunda.*;
                import dev.sunda.%s.*;
                import java.lang.invoke.*;
                import java.lang.reflect.Method;
                import java.nio.*;
                import java.util.*;
                import java.util.stream.*;
                import static dev.sunda.ptx.ThreadDimension.*;
                import static java.lang.invoke.MethodType.methodType;
                import static java.nio.charset.StandardCharsets.*;
                %s%s
                public class Example extends dev.sunda.docs.Given {
                %s
                public void run() throws Throwable {
                %s}}
                """.formatted(needsHsail() ? "hsail" : "ptx", usesForeignMemory() ? foreign : "",
                matches(IMPORT), matches(METHOD), statements);
    }

    private String matches(Pattern pattern) {
        return pattern.matcher(code).results().map(match -> match.group()).collect(Collectors.joining());
    }
}
