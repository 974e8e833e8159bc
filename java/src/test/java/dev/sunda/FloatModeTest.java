package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;

@EnabledForJreRange(min = JRE.JAVA_22, disabledReason = "calling the C library needs JDK 22")
class FloatModeTest {
    @Test
    void kernelsRoundAsJavaDoesWhateverTheLaunchingThreadsMode(@TempDir Path scratch) throws Exception {
        Path source = Path.of(FloatModeTest.class.getResource("RoundsUpwards.java").toURI());
        String[] options = {"--enable-native-access=ALL-UNNAMED", "-Dsunda.device=cpu", "-Dsunda.strict=true"};
        ChildJvm child = ChildJvm.runSource(scratch, source, options);
        assertEquals("true", child.fact("roundsAsJava"));
        assertEquals("true", child.fact("keepsItsOwnMode"));
    }
}
