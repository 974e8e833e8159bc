package dev.sunda.heap;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.ChildJvm;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Oracle;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs this package's tests on other kinds of heap, which the JVM verifies before and after each collection.
 * {@code make test-heap} tries every combination.
 */
@Tag("slow")
class HeapsTest {
    private static final String SMALL = " -Xmx128m -Xmn8m -XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions"
            + " -XX:VerifySubSet=threads,heap,jni_handles";

    static final class Program {
        public static void main(String[] arguments) throws Throwable {
            List<DynamicTest> tests = new ParkedItemsTest().cases().toList();
            for (DynamicTest test : tests) test.getExecutable().execute();
            ReferenceStoresTest stores = new ReferenceStoresTest();
            Oracle.check(InPlaceSuite.CPU, ReferenceStoresTest::recordsAndFinalFieldsAreComplete);
            Oracle.check(InPlaceSuite.CPU, ReferenceStoresTest::newArraysOfEveryTypeAndLengthAreWritten);
            Oracle.check(InPlaceSuite.CPU, LanesTest::rowsOfEveryTypeLieInOneArray);
            Oracle.check(InPlaceSuite.CPU, LanesTest::hashedAndLockedObjectsKeepTheirClasses);
            Oracle.check(InPlaceSuite.CPU, LanesTest::identityHashesAreThoseOfTheJvm);
            stores.aYoungCollectionKeepsWhatOnlyOldObjectsReferTo();
            EdenTest eden = new EdenTest();
            Oracle.check(InPlaceSuite.CPU, EdenTest::leavesOfEverySizeFollowEachOther);
            eden.leavesSurviveInYoungAndOldHoldersAndCanBeLockedAndHashed();
            eden.itemsThatEndAfterAPauseKeepTheirObjects();
            eden.theHeapCanBeWalkedWhileWorkersFillIt();
            System.out.println("passed=" + tests.size());
        }
    }

    static final class Marking {
        public static void main(String[] arguments) {
            new EdenTest().markingFindsOldObjectsThatMoveToNewHolders();
            System.out.println("passed=true");
        }
    }

    @Test
    void concurrentMarkingMissesNothing(@TempDir Path scratch) throws Exception {
        String options = "-XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent" + SMALL + " -XX:+VerifyDuringGC";
        ChildJvm child = ChildJvm.runLikeThisOne(scratch, Marking.class.getName(), options.split(" "));
        assertEquals("true", child.fact("passed"));
    }

    static Stream<String> heaps() {
        String compact = Runtime.version().feature() >= 25 ? " -XX:+UseCompactObjectHeaders" : "";
        return Stream.of("-XX:+UseG1GC -XX:HeapBaseMinAddress=100g" + compact,
                "-XX:+UseParallelGC -XX:-UseCompressedOops -XX:ActiveProcessorCount=6" + compact,
                "-XX:+UseSerialGC -XX:HeapBaseMinAddress=40g -XX:ObjectAlignmentInBytes=16");
    }

    @ParameterizedTest
    @MethodSource("heaps")
    void theHeapStaysSound(String heap, @TempDir Path scratch) throws Exception {
        String options = heap + SMALL + " -XX:+VerifyBeforeGC -XX:+VerifyAfterGC";
        ChildJvm child = ChildJvm.runLikeThisOne(scratch, Program.class.getName(), options.split(" "));
        assertEquals("" + CaseSuite.factoriesOf(ParkedItemsTest.class).size(), child.fact("passed"));
    }
}
