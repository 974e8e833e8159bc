package dev.sunda.cuda;

import static dev.sunda.internal.Native.BYTES_TO_DEVICE;
import static dev.sunda.internal.Native.BYTES_TO_HOST;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Resident;
import dev.sunda.Sunda;
import dev.sunda.internal.auto.ChosenByAuto;
import dev.sunda.internal.reduce.Reduction;
import dev.sunda.internal.reduce.Terms;
import dev.sunda.internal.report.Counters;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.IntConsumer;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code auto}, {@code explain} and Flight Recorder make of a card. */
@Tag("ptx-only")
class AutoOnCardTest {
    private static final String AUTO = "-Dsunda.device=auto", LENIENT = "-Dsunda.strict=false";

    @TempDir
    Path scratch;

    /** Its items are short enough for a card to be tried, and each round waits for a division on any processor. */
    static final class EarnsACard {
        private static final int ITEMS = 128, ROUNDS = 20_000, LAUNCHES_AFTERWARDS = 30;

        static int churn(int seed) {
            for (int round = 0; round < ROUNDS; round++) {
                seed = seed * 1_664_525 + (int) (1e9 / (seed | 1));
            }
            return seed;
        }

        public static void main(String[] arguments) {
            int[] out = new int[ITEMS];
            IntConsumer body = Boolean.getBoolean("adds") ? i -> out[i] += churn(i) : i -> out[i] = churn(i);
            int last = churn(ITEMS - 1), wrong = 0;
            for (int afterwards = 0; afterwards < LAUNCHES_AFTERWARDS; ) {
                Sunda.forEach(ITEMS, body);
                wrong += out[ITEMS - 1] == last ? 0 : 1;
                out[ITEMS - 1] = 0;
                afterwards += Sunda.initializedGpuCount() > 0 && !isCompilerRunning() ? 1 : 0;
            }
            System.out.println("wrong=" + wrong);
            System.out.println("ptx=" + Sunda.statistics().launches("ptx"));
        }

        private static boolean isCompilerRunning() {
            return Thread.getAllStackTraces().keySet().stream().anyMatch(it -> it.getName().equals("sunda-compiler"));
        }
    }

    @Test
    void longLaunchesEarnATrialOnTheCardAndAnAbsentOkraIsNotReported() throws Exception {
        Simulated run = Simulated.run(scratch, EarnsACard.class, Map.of(), AUTO).assertClean();
        assertEquals("0", run.fact("wrong"));
        assertTrue(Integer.parseInt(run.fact("ptx")) > 0);
        assertEquals(List.of(), run.jvm().log());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theCpuFinishesALaunchWhoseCardFailsAndTheCardIsNotUsedAgain(boolean adds) throws Exception {
        Map<String, String> failing = Map.of("SUNDA_SIM_FAIL", "cuLaunchKernel:1");
        Simulated run = Simulated.run(scratch, EarnsACard.class, failing, AUTO, LENIENT, "-Dadds=" + adds);
        assertEquals("0", run.fact("wrong"));
        assertEquals(1, run.calls().get("cuLaunchKernel"));
        assertEquals(1, run.jvm().log().size(), run.jvm().log()::toString);
        Simulated.assertContains("go back to the CPU", run.jvm().log().get(0));
    }

    /** It neither fetches nor updates. */
    static final class ForgetsItsScope {
        @SuppressWarnings("try")
        public static void main(String[] arguments) {
            int[] values = new int[1000];
            Sunda.forEach(1, i -> values[i] = 0);
            long before = Sunda.statistics().launches("ptx");
            try (Resident scope = Sunda.resident(values)) {
                for (int step = 0; step < 3; step++) {
                    ChosenByAuto.forEach(values.length, i -> values[i] += i);
                    values[7] += 100;
                }
                System.out.println("value=" + values[7]);
            }
            System.out.println("ptx=" + (Sunda.statistics().launches("ptx") - before));
        }
    }

    @Test
    void javasArraysAreCurrentAfterEveryLaunchEvenInAScope() throws Exception {
        Simulated run = Simulated.run(scratch, ForgetsItsScope.class, Map.of()).assertClean();
        assertEquals("321", run.fact("value"));
        assertEquals("3", run.fact("ptx"));
    }

    static final class FindsTheLeast {
        public static void main(String[] arguments) {
            int[] x = new int[100_000];
            x[7777] = -1;
            Sunda.forEach(1, i -> x[i] = 0);
            Reduction least = new Reduction(
                    x.length, OptionalLong.of(0), new Terms.OfInt(i -> i, (a, b) -> x[b] < x[a] ? b : a));
            ChosenByAuto.run(least);
            System.out.println("least=" + least.result());
        }
    }

    @Test
    void aReductionKeepsWhatItReadsOnACardThatAutoChoseAndOutlivesItsFailure() throws Exception {
        Simulated run = Simulated.run(scratch, FindsTheLeast.class, Map.of()).assertClean();
        assertEquals("7777", run.fact("least"));
        assertTrue(run.report().get("bytes_to_device") < 1_300_000, "x and each level go up once: " + run.report());
        // The number of kernels depends on their times, and that of uploads does not.
        String upload = "cuMemcpyHtoDAsync_v2";
        for (String call : List.of(upload + ":1", upload + ":" + (run.calls().get(upload) - 2))) {
            Simulated failed = Simulated.run(scratch, FindsTheLeast.class, Map.of("SUNDA_SIM_FAIL", call));
            assertEquals("7777", failed.assertClean().fact("least"), call);
            Simulated.assertContains("go back to the CPU", failed.jvm().log().toString());
        }
    }

    static final class WorksInAScope {
        @SuppressWarnings("try")
        public static void main(String[] arguments) {
            int[] out = new int[EarnsACard.ITEMS];
            Sunda.forEach(out.length, i -> out[i] = i);
            try (Resident scope = Sunda.resident(out)) {
                for (long start = System.nanoTime(); System.nanoTime() - start < 1_300_000_000; ) {
                    Sunda.forEach(out.length, i -> out[i] = EarnsACard.churn(out[i]));
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void theReportSaysWhichLambdaInAScopeMayGainFromNamingACard(int cards) throws Exception {
        // A trial on the simulator would take long, so its card is there but does not open.
        Map<String, String> machine =
                Map.of("SUNDA_SIM_CARDS", String.valueOf(cards), "SUNDA_SIM_FAIL", "cuDevicePrimaryCtxRetain:1");
        Simulated run = Simulated.run(scratch, WorksInAScope.class, machine, AUTO, "-Dsunda.report=true");
        String advice = "its resident scope keeps data on a GPU only if one is named, so -Dsunda.device=ptx may be";
        List<String> lines = run.jvm().log();
        assertEquals(cards, lines.stream().filter(line -> line.contains(advice)).count(), lines::toString);
    }

    static final class ExplainsAndLaunches {
        public static void main(String[] arguments) {
            long[] in = new long[100_000];
            int[] out = new int[in.length];
            IntConsumer body = i -> out[i] = (int) in[i];
            String text = Sunda.explain(50_000, body);
            System.out.println("text=" + text.replace('\n', '|'));
            System.out.println("launchesBefore=" + Sunda.statistics().launches("ptx"));
            Sunda.forEach(50_000, body);
            long[] costs = Counters.snapshot();
            System.out.println("copied=" + costs[BYTES_TO_DEVICE] + " " + costs[BYTES_TO_HOST]);
        }
    }

    @Test
    void theBytesThatAreExplainedAreThoseThatAreCopiedAndRecorded() throws Exception {
        Path file = scratch.resolve("events.jfr");
        String recording = "-XX:StartFlightRecording:settings=none,filename=" + file;
        Simulated run = Simulated.run(scratch, ExplainsAndLaunches.class, Map.of(), recording).assertClean();
        Simulated.assertContains("Runs on: ptx,", run.fact("text"));
        Simulated.assertContains("the card: 400000 bytes in and up to 200000 bytes out", run.fact("text"));
        assertEquals("0", run.fact("launchesBefore"));
        assertEquals("400000 200000", run.fact("copied"));
        List<String> copies = RecordingFile.readAllEvents(file).stream()
                .filter(event -> event.getEventType().getName().equals("dev.sunda.Copy"))
                .map(event -> event.getString("direction") + " " + event.getLong("bytes"))
                .sorted()
                .toList();
        assertEquals(List.of("from card 200000", "to card 400000"), copies);
    }
}
