package dev.sunda.agent;

import static dev.sunda.agent.UnderAgent.AGENT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.ChildJvm;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Unchanged programs, in JVMs that have the jar as their agent. */
@Tag("slow")
class AgentTest {
    private static final String ON_CPU = "-Dsunda.device=cpu";
    private static final String PARALLELISM = "-Djava.util.concurrent.ForkJoinPool.common.parallelism=";
    private static final String UNKNOWN_JDK = "this JDK's streams are not as it expects";

    @TempDir
    Path scratch;

    @TestFactory
    Stream<DynamicTest> takesTheStreamsThatItKnows() throws Exception {
        return UnderAgent.compare(KnownStreams.all(), UnderAgent.run(scratch, Programs.Known.class, "cpu"), "cpu");
    }

    @TestFactory
    Stream<DynamicTest> takesTheStagesBeforeAnyOperation() throws Exception {
        return UnderAgent.compare(StagedStreams.all(), UnderAgent.run(scratch, Programs.Staged.class, "cpu"), "cpu");
    }

    @TestFactory
    Stream<DynamicTest> leavesOtherStreamsAlone() throws Exception {
        ChildJvm child = UnderAgent.run(scratch, Programs.Others.class, "cpu");
        return UnderAgent.compare(OtherStreams.all(false), child, "cpu");
    }

    @TestFactory
    Stream<DynamicTest> copiesNothingThatOtherThreadsCouldShare() throws Exception {
        ChildJvm child = UnderAgent.run(scratch, Programs.Others.class, "cpu", "-Dsunda.objects=copy");
        String doubt = ".* uses an atomic or a volatile field .*OtherStreams.java:\\d+.*";
        assertTrue(child.log().stream().anyMatch(line -> line.matches(doubt)), child.log().toString());
        return UnderAgent.compare(OtherStreams.all(true), child, "cpu");
    }

    /** The heap has no room for all the terms of the larger ranges. */
    @Test
    void reductionsFollowTheJdksSplitForAnotherPool() throws Exception {
        String pool = PARALLELISM + 5;
        ChildJvm plain = ChildJvm.run(scratch, Programs.Ordered.class, pool);
        ChildJvm child = ChildJvm.run(
                scratch, Programs.Ordered.class, pool, AGENT, ON_CPU, "-Xmx24m", "-XX:+ExitOnOutOfMemoryError");
        for (Trial trial : OrderedStreams.all()) {
            assertEquals(Objects.requireNonNull(plain.fact(trial.name())), child.fact(trial.name()), trial.name());
        }
    }

    @Test
    void aSumIsTheSameOnEachRouteOfTheDefaultDevice() throws Exception {
        double sum = OrderedStreams.spikes(Programs.SumsOnEachRoute.ITEMS);
        assertEquals("[" + sum + "]", ChildJvm.run(scratch, Programs.SumsOnEachRoute.class, AGENT).fact("sums"));
    }

    @Test
    void aCommonPoolWithoutWorkersKeepsItsStreams() throws Exception {
        assertLeftAlone(squares(AGENT, ON_CPU, PARALLELISM + 0));
    }

    @Test
    void theDefaultDeviceCompilesAStreamThatRecurs() throws Exception {
        ChildJvm child = ChildJvm.run(scratch, List.of(), Programs.UntilCompiled.class, AGENT);
        assertEquals("true", child.fact("isRight"));
        assertEquals(List.of(), child.log());
    }

    @Test
    void aLongStreamMovesToTheDeviceWhileItRuns() throws Exception {
        ChildJvm child = ChildJvm.run(scratch, List.of(), Programs.OneLongStream.class, AGENT);
        assertEquals("0", child.fact("wrong"));
        assertEquals("true", child.fact("hasMoved"));
    }

    @Test
    void aShortProgramCompilesNothingUnlessItGainedInItsLastRun() throws Exception {
        Map<String, String> cache = Map.of("XDG_CACHE_HOME", scratch.resolve("cache").toString());
        String on = "-Dsunda.cache.disk=64", rounds = "-Drounds=60", pause = "-Dpause=20000000";
        ChildJvm cold = ChildJvm.run(scratch, List.of(), cache, Programs.Gainful.class, AGENT, on, rounds);
        ChildJvm earning = ChildJvm.run(scratch, List.of(), cache, Programs.Gainful.class, AGENT, on, "-Dpays=true");
        ChildJvm warm = ChildJvm.run(scratch, List.of(), cache, Programs.Gainful.class, AGENT, on, rounds, pause);
        assertEquals(List.of("0", "1"), List.of(cold.fact("kernels"), warm.fact("kernels")));
        assertEquals(cold.fact("results"), earning.fact("results"));
        assertEquals(cold.fact("results"), warm.fact("results"));
    }

    @Test
    void aLongStreamThatIsInDoubtStays() throws Exception {
        assertEquals("0", ChildJvm.run(scratch, List.of(), Programs.OneLongWait.class, AGENT).fact("launches"));
    }

    @Test
    void mayBeNamedTwiceAndBeOnTheClassPath() throws Exception {
        assertTaken(ChildJvm.run(scratch, Programs.Squares.class, AGENT, AGENT, ON_CPU));
    }

    /** The JDK has then used streams before the agent starts. */
    @Test
    void mayBeOnTheModulePath() throws Exception {
        ChildJvm child = squares(AGENT, ON_CPU, "--module-path=" + ChildJvm.JAR, "--add-modules=dev.sunda");
        assertTaken(child);
        assertEquals("dev.sunda", child.fact("module"));
    }

    @Test
    void theJvmDeviceIsTheJdkAndLoadsNoLibrary() throws Exception {
        ChildJvm child = squares(AGENT, "-Dsunda.device=jvm");
        assertLeftAlone(child);
        assertEquals(List.of(), child.log());
        assertEquals("false", child.fact("hasLibrary"));
    }

    @Test
    void leavesStreamsAloneWithoutItsLibrary() throws Exception {
        Path bare = Files.copy(ChildJvm.JAR, scratch.resolve("bare.jar"));
        try (FileSystem jar = FileSystems.newFileSystem(bare)) {
            Files.delete(jar.getPath("dev/sunda/native/linux-x86_64/libsunda.so"));
        }
        assertLeftAloneBecause("no library for", squares("-javaagent:" + bare, ON_CPU));
        assertLeftAloneBecause("no library for", squares("-javaagent:" + bare, "-Dsunda.strict=true"));
    }

    @Test
    void aWrongSettingDoesNotStopTheProgram() throws Exception {
        assertLeftAloneBecause("unknown value \"gpu\" for sunda.device", squares(AGENT, "-Dsunda.device=gpu"));
    }

    @Test
    void doesNothingIfTheCallIsNotThere() throws Exception {
        String jdk = jdkWith("java/util/stream/AbstractPipeline", name -> name.equals("evaluateParallel")
                ? "evaluateSequential"
                : name);
        assertLeftAloneBecause(UNKNOWN_JDK, squares(AGENT, ON_CPU, jdk));
    }

    @Test
    void doesNothingIfAStreamIsBuiltInAnotherWay() throws Exception {
        String jdk = jdkWith("java/util/stream/IntPipeline$Head", name -> name.replace("forEachOrdered", "forEach"));
        assertLeftAloneBecause(UNKNOWN_JDK, squares(AGENT, ON_CPU, jdk));
    }

    /** The option for a JDK in which one class calls other methods. */
    private String jdkWith(String className, UnaryOperator<String> callee) throws IOException {
        ClassWriter writer = new ClassWriter(0);
        new ClassReader(className).accept(new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String generic, String[] thrown) {
                return new MethodVisitor(api, super.visitMethod(access, name, type, generic, thrown)) {
                    @Override
                    public void visitMethodInsn(int opcode, String owner, String name, String type, boolean isFace) {
                        super.visitMethodInsn(opcode, owner, callee.apply(name), type, isFace);
                    }
                };
            }
        }, 0);
        Path patch = scratch.resolve("patch"), file = patch.resolve(className + ".class");
        Files.createDirectories(file.getParent());
        Files.write(file, writer.toByteArray());
        return "--patch-module=java.base=" + patch;
    }

    private ChildJvm squares(String... options) throws Exception {
        return ChildJvm.run(scratch, List.of(), Programs.Squares.class, options);
    }

    private static void assertTaken(ChildJvm child) {
        assertRan("2", child);
        assertEquals(List.of(), child.log());
    }

    private static void assertLeftAlone(ChildJvm child) {
        assertRan("0", child);
    }

    private static void assertLeftAloneBecause(String reason, ChildJvm child) {
        assertLeftAlone(child);
        assertEquals(1, child.log().size(), child.log().toString());
        assertTrue(child.log().get(0).contains(reason), child.log().get(0));
    }

    private static void assertRan(String cpuLaunches, ChildJvm child) {
        assertEquals(Programs.Squares.SUM, child.fact("sum"));
        assertEquals(cpuLaunches, child.fact("cpuLaunches"), child.log().toString());
        assertEquals("0", child.fact("jvmLaunches"));
        assertEquals("false", child.fact("isOpen"), "whether the program can open the JDK's streams");
    }
}
