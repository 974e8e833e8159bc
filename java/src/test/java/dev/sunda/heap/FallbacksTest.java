package dev.sunda.heap;

import static dev.sunda.behaviour.harness.Samples.filled;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.ChildJvm;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Usage;
import java.lang.ref.Reference;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is not done in place is still done right, and {@code explain} says why. */
class FallbacksTest {
    private static final Device CPU = InPlaceSuite.CPU;
    private static final int N = InPlaceSuite.N;

    private static void assertCopied(String reason, Supplier<Case> factory) {
        Oracle.check(CPU, () -> factory.get().needingRoom());
        String text = CPU.explain(factory.get().body());
        assertTrue(text.contains("\nObjects: copied, because " + reason + "\n"), text);
    }

    @Test
    void identityHashesThatExistAreReadFromHeaders() {
        Node[] nodes = Node.lists(N);
        int[] expected = Stream.of(nodes).mapToInt(Node::hashCode).toArray();
        int[] out = new int[N];
        IntConsumer body = i -> out[i] = nodes[i].hashCode();
        assertEquals(0, Usage.of(CPU, () -> CPU.select(true, () -> Sunda.forEach(N, body))).handedBack());
        assertArrayEquals(expected, out);
        InPlaceSuite.assertInPlace(body);
    }

    /** A header holds something else while its object is locked. */
    @Test
    void identityHashesThatAreMissingOrDisplaced() {
        Node[] nodes = Node.lists(N);
        int[] out = new int[N];
        IntConsumer body = i -> out[i] = System.identityHashCode(nodes[i]);
        nodes[7].hashCode();
        synchronized (nodes[7]) {
            for (int launch = 0; launch < 2; launch++) {
                CPU.select(false, () -> Sunda.forEach(N, body));
                assertArrayEquals(Stream.of(nodes).mapToInt(Node::hashCode).toArray(), out);
            }
        }
        String text = CPU.explain(body);
        assertTrue(text.contains("because it needs the identity hashes of objects that have none yet"), text);
    }

    @Test
    void referencesThatOtherThreadsMustSeeAtOnce() {
        assertCopied("it stores a reference in a volatile field or an atomic", () -> {
            AtomicReferenceArray<Node> slots = new AtomicReferenceArray<>(N);
            return Case.of(N, i -> slots.set(i, new Node(i, null)), slots);
        });
        assertCopied("it stores a reference before a volatile write or an atomic update", () -> {
            Node[] out = new Node[N];
            AtomicInteger done = new AtomicInteger();
            return Case.of(N, i -> {
                out[i] = new Node(i, null);
                done.incrementAndGet();
            }, out, done);
        });
    }

    @Test
    void aFewReferencesThatAreStoredInALoopAndLoadedAgainStayInPlace() {
        Supplier<Case> factory = () -> {
            Node[] stacks = Node.lists(N);
            return Case.of(N, i -> {
                for (int k = 0; k < i % 5; k++) stacks[i].next.next = new Node(k, stacks[i].next.next);
            }, (Object) stacks).needingRoom();
        };
        Oracle.check(CPU, factory);
        InPlaceSuite.assertInPlace(factory.get().body());
    }

    @Test
    void manyReferencesThatAreStoredInALoopAndLoadedAgain() {
        assertCopied("its items store many references, and may load them again", () -> {
            Node[] stacks = Node.lists(N);
            return Case.of(N, i -> {
                for (int k = 0; k < 300 + i % 5; k++) stacks[i].next = new Node(stacks[i].next.value + k, null);
            }, (Object) stacks);
        });
    }

    @Test
    void arraycopyOfReferencesIntoAnOldArrayStaysInPlace() {
        Supplier<Case> factory = () -> {
            Node[][] rows = filled(new Node[N][], k -> Node.lists(1 + k % 6));
            return Case.of(N, i -> System.arraycopy(rows[i], 0, rows[i], 1, rows[i].length - 1), (Object) rows)
                    .needingRoom();
        };
        Oracle.check(CPU, factory);
        InPlaceSuite.assertInPlace(factory.get().body());
    }

    /** Only the JVM's own method tells a collector that is marking that the referent is in use again. */
    @Test
    void theReferentOfAWeakReferenceIsLeftToTheJvm() {
        Node[] nodes = Node.lists(N);
        Reference<?>[] references =
                filled(new Reference<?>[N], k -> k % 2 == 0 ? new WeakReference<>(nodes[k]) : new SoftReference<>(k));
        int[] out = new int[N];
        IntConsumer body = i -> out[i] = nodes[i].value % 50 == 0 && references[i].get() == nodes[i] ? 1 : 0;
        assertEquals(5, Usage.of(CPU, () -> CPU.select(false, () -> Sunda.forEach(N, body))).handedBack());
        assertEquals(5, IntStream.of(out).sum());
        InPlaceSuite.assertInPlace(body);
    }

    static final class Program {
        public static void main(String[] arguments) {
            Node[] nodes = Node.lists(N);
            IntConsumer body = i -> nodes[i].next = new Node(nodes[i].next.next.value, null);
            Sunda.explain(body).lines().filter(line -> line.startsWith("Objects:")).forEach(System.out::println);
            Sunda.forEach(N, body);
            System.out.println("sum=" + Stream.of(nodes).mapToInt(node -> node.next.value).sum());
        }
    }

    @ParameterizedTest
    @Tag("slow")
    @CsvSource(delimiter = '|', value = {
        "-XX:+UseZGC                     | the collector is not G1, Parallel or Serial",
        "-XX:+UseShenandoahGC            | the collector is not G1, Parallel or Serial",
        "-Xcheck:jni                     | the JVM runs with -Xcheck:jni",
        "-XX:-UseCompressedClassPointers | class pointers are not compressed"
    })
    void otherJvms(String option, String reason, @TempDir Path scratch) throws Exception {
        assumeTrue(ChildJvm.isSupported(option), "this JDK lacks " + option);
        ChildJvm child = ChildJvm.run(scratch, Program.class, option, "-Dsunda.device=cpu", "-Dsunda.strict=true");
        assertEquals("copied, because " + reason, child.fact("Objects"));
        assertEquals("" + 3 * N * (N - 1) / 2, child.fact("sum"));
    }
}
