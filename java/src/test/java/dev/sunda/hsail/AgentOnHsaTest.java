package dev.sunda.hsail;

import dev.sunda.agent.UnderAgent;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

@Tag("hsail-only")
class AgentOnHsaTest {
    @TestFactory
    Stream<DynamicTest> anUnchangedProgramsStreamsRunOnTheDevice(@TempDir Path scratch) throws Exception {
        return UnderAgent.fewStreams(scratch, "hsail");
    }
}
