package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The Makefile chooses tests by their tags, so a class that lacked one would silently miss a device. */
class TagsTest {
    @ParameterizedTest
    @CsvSource({
        "behaviour, behaviour", "behaviour, every-device", "libraries, every-device", "endurance, every-device",
        "endurance, endurance", "cuda, ptx-only", "hsail, hsail-only"
    })
    void everyClassOfAPackageHasItsTag(String folder, String tag) throws Exception {
        List<String> names;
        Path root = Path.of(getClass().getResource("").toURI());
        try (Stream<Path> files = Files.walk(root.resolve(folder))) {
            names = files.map(file -> root.relativize(file).toString())
                    .filter(file -> file.endsWith("Test.class") && !file.contains("/harness/"))
                    .map(file -> "dev.sunda." + file.replace(".class", "").replace('/', '.'))
                    .toList();
        }
        assertFalse(names.isEmpty(), folder + " has no tests");
        List<String> untagged = new ArrayList<>();
        for (String name : names) {
            Tag[] tags = Class.forName(name, false, getClass().getClassLoader()).getAnnotationsByType(Tag.class);
            if (Stream.of(tags).map(Tag::value).noneMatch(tag::equals)) untagged.add(name);
        }
        assertEquals(List.of(), untagged, "these need @Tag(\"" + tag + "\")");
    }
}
