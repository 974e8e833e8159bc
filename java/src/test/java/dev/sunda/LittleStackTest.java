package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.consumer.NearTheStacksEnd;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** In a JVM of its own, since a stack overflow can leave the JDK's own state broken, such as the common pool's. */
class LittleStackTest {
    @Test
    void wantOfStackIsNeitherFatalNorRemembered(@TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.run(scratch, NearTheStacksEnd.class, "-Dsunda.device=cpu", "-Dsunda.strict=true");
        assertEquals("true", child.fact("failedFirst"));
        assertEquals("256", child.fact("result"));
    }
}
