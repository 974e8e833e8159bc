package dev.sunda.docs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Checks that the source paths and the types that the manual names in backquotes exist. */
class NamesTest {
    private static final List<String> FOLDERS = List.of("src", "java", "tests", "tools", "examples", "docs");
    /** What Maven and Gradle build, and so need not exist. */
    private static final Pattern OUTPUT = Pattern.compile("(?!src/)(.*/)?(target|build)(/.*)?");

    private static final Pattern BLOCK = Pattern.compile("(?ms)^```.*?^```");
    private static final Pattern SPAN = Pattern.compile("`([^`\n]+)`");
    private static final Pattern COMMENT = Pattern.compile("(?s)/\\*.*?\\*/|//[^\n]*");
    private static final Pattern WORD = Pattern.compile("\\w+");

    /** A path from the root, or the end of the path of a source file or of a folder. */
    private static final Pattern PATH = Pattern.compile(
            "(?:" + String.join("|", FOLDERS) + ")/[\\w./-]*|\\w[\\w./-]*(?:\\.rs|\\.java|\\.py|\\.sh|/)");
    /** A type, perhaps with a member. */
    private static final Pattern TYPE = Pattern.compile("@?([A-Z][a-z]\\w*)(?:(?:\\.|::)(\\w+))?(?:\\(.*)?");
    /** A package or a class. Flight Recorder's events have such names too, in strings. */
    private static final Pattern QUALIFIED = Pattern.compile("dev\\.sunda(?:\\.\\w+)+");

    private static final Set<String> NEWER_THAN_JDK_17 = Set.of("WrongThreadException");

    /** Each source file and folder, with a slash before and after it. */
    private static final List<String> PATHS = new ArrayList<>();
    /** The text of all Java and Rust, less its comments. */
    private static final StringBuilder CODE = new StringBuilder();

    @BeforeAll
    static void readSources() throws IOException {
        for (String folder : FOLDERS) {
            try (Stream<Path> files = Files.walk(Sample.ROOT.resolve(folder))) {
                for (Path file : files.toList()) {
                    String path = Sample.ROOT.relativize(file).toString();
                    if (!OUTPUT.matcher(path).matches()) {
                        PATHS.add("/" + path + "/");
                        if (path.endsWith(".rs") || path.endsWith(".java")) {
                            CODE.append(COMMENT.matcher(Files.readString(file)).replaceAll(" "));
                        }
                    }
                }
            }
        }
    }

    @Test
    void everySourcePathExists() throws IOException {
        assertAllExist(PATH, path -> isSource(path.group()) || OUTPUT.matcher(path.group()).matches());
    }

    @Test
    void everyPackageAndQualifiedClassExists() throws IOException {
        assertAllExist(QUALIFIED, name -> {
            String path = name.group().replace('.', '/');
            return isSource(path) || isSource(path + ".java") || CODE.indexOf('"' + name.group() + '"') >= 0;
        });
    }

    @Test
    void everyTypeAndMemberIsInTheCodeOrTheJdk() throws IOException {
        Set<String> words = new HashSet<>(WORD.matcher(CODE).results().map(MatchResult::group).toList());
        Set<String> jdk = classesOfTheJdk();
        assertAllExist(TYPE, type -> jdk.contains(type.group(1))
                || words.contains(type.group(1)) && (type.group(2) == null || words.contains(type.group(2))));
    }

    private static boolean isSource(String path) {
        String ending = "/" + path + (path.endsWith("/") ? "" : "/");
        return PATHS.stream().anyMatch(source -> source.endsWith(ending));
    }

    private static Set<String> classesOfTheJdk() throws IOException {
        ModuleReference base = ModuleFinder.ofSystem().find("java.base").orElseThrow();
        try (ModuleReader reader = base.open(); Stream<String> files = reader.list()) {
            Stream<String> classes = files.map(file -> file.replaceAll(".*/|\\.class$", ""));
            return Set.copyOf(Stream.concat(classes, NEWER_THAN_JDK_17.stream()).toList());
        }
    }

    private static void assertAllExist(Pattern kind, Predicate<MatchResult> exists) throws IOException {
        List<String> missing = new ArrayList<>();
        int count = 0;
        for (Path page : Sample.pages()) {
            String prose = BLOCK.matcher(Files.readString(page)).replaceAll("");
            for (MatchResult span : SPAN.matcher(prose).results().toList()) {
                Matcher name = kind.matcher(span.group(1));
                if (name.matches()) {
                    count++;
                    if (!exists.test(name)) missing.add(Sample.nameOf(page) + " " + span.group());
                }
            }
        }
        assertEquals(List.of(), missing);
        assertTrue(count > 3, count + " names");
    }
}
