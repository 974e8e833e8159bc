package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.consumer.NearTheStacksEnd;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** In a JVM of its own, since a stack overflow can leave the JDK's own state broken, such as the common pool's. */
@Tag("slow")
class LittleStackTest {
    @Test
    void wantOfStackIsNeitherFatalNorRemembered(@TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.run(scratch, NearTheStacksEnd.class, "-Dsunda.device=cpu", "-Dsunda.strict=true");
        assertEquals("true", child.fact("failedFirst"));
        assertEquals("256", child.fact("result"));
    }

    @Test
    void aLargeKernelRunsFromASmallThread(@TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.run(scratch, Matches.class, "-Dsunda.device=cpu", "-XX:ActiveProcessorCount=1");
        assertEquals("true", child.fact("isRight"));
        assertEquals("true", child.fact("usedDevice"));
    }

    /** The whole of the JDK's matcher is inlined. */
    static final class Matches {
        public static void main(String[] arguments) throws InterruptedException {
            Pattern pattern = Pattern.compile("(\\d+)[a-f]*(1|23)+$");
            String[] lines = IntStream.range(0, 2000).mapToObj(k -> k + "ab" + k).toArray(String[]::new);
            boolean[] found = new boolean[lines.length];
            IntConsumer body = i -> found[i] = pattern.matcher(lines[i]).find();
            // The compiler's front end needs more stack than the kernel.
            Sunda.forEach(lines.length, body);
            Arrays.fill(found, false);
            long before = Sunda.statistics().launches("cpu");
            Thread small = new Thread(null, () -> Sunda.forEach(lines.length, body), "small", 256 << 10);
            small.start();
            small.join();
            IntPredicate isRight = i -> found[i] == (i % 10 == 1 || i % 100 == 23);
            System.out.println("isRight=" + IntStream.range(0, lines.length).allMatch(isRight));
            System.out.println("usedDevice=" + (Sunda.statistics().launches("cpu") > before));
        }
    }
}
