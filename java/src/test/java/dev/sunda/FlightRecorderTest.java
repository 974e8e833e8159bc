package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.consumer.Squares;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FlightRecorderTest {
    private static final String CPU = "-Dsunda.device=cpu";
    private static final String LIBRARY = "-Djava.library.path=" + System.getProperty("sunda.test.library.directory");

    @TempDir
    Path scratch;

    private final int[] out = new int[1000];

    private static final class Cell {
        long value;
    }

    private void record(String device, Runnable launches) throws IOException {
        record(new Device(device), launches);
    }

    private void record(Device device, Runnable launches) throws IOException {
        try (Recording recording = new Recording()) {
            Stream.of("Launch", "Compile", "Copy", "HandBack").forEach(name -> recording.enable("dev.sunda." + name));
            recording.start();
            device.select(false, launches);
            recording.stop();
            recording.dump(scratch.resolve("events.jfr"));
        }
    }

    private List<RecordedEvent> events(String name) throws IOException {
        return RecordingFile.readAllEvents(scratch.resolve("events.jfr")).stream()
                .filter(event -> event.getEventType().getName().equals("dev.sunda." + name))
                .sorted(Comparator.comparing(RecordedEvent::getStartTime))
                .toList();
    }

    private List<String> fields(String event, String... names) throws IOException {
        return events(event).stream()
                .map(each -> Stream.of(names).map(each::<Object>getValue).toList().toString())
                .toList();
    }

    @Test
    void eachLaunchAndItsOneCompilationAreRecorded() throws IOException {
        record("cpu", () -> Stream.of(10, 1000).forEach(items -> Sunda.forEach(items, i -> out[i] = i)));
        String name = getClass().getName();
        assertEquals(List.of("[" + name + ", cpu, 10, false]", "[" + name + ", cpu, 1000, false]"),
                fields("Launch", "lambda", "device", "items", "threw"));
        assertEquals(List.of("[" + name + ", cpu Rows]"), fields("Compile", "lambda", "target"));
        assertTrue(events("Compile").get(0).getDuration("compileTime").toNanos() > 0);
        assertNull(events("Compile").get(0).getString("failure"));
        assertEquals(List.of(), events("Copy"));
        assertEquals(List.of(), events("HandBack"));
    }

    @Test
    void aRefusalIsRecordedWithItsLaunchOnTheJvm() throws IOException {
        record("cpu", () -> Sunda.forEach(out.length, i -> out[i] = (int) System.nanoTime()));
        assertEquals(List.of("[jvm]"), fields("Launch", "device"));
        assertTrue(events("Compile").get(0).getString("failure").contains("System.nanoTime"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void copiesAndHandBacksAreRecordedEvenIfTheLaunchThrows(boolean copies) throws IOException {
        Cell[] cells = new Cell[1000];
        Arrays.setAll(cells, i -> new Cell());
        Device device = new Device("cpu", copies);
        int line = new Throwable().getStackTrace()[0].getLineNumber() + 2;
        record(device, () -> assertThrows(ArithmeticException.class, () -> Sunda.forEach(cells.length, i -> {
            if (i == 5) System.nanoTime();
            cells[i].value = 1 / (900 - i);
        })));
        assertEquals(List.of("[5, false]", "[900, true]"), fields("HandBack", "item", "threw"));
        assertTrue(events("HandBack").get(0).getString("cause").contains("nanoTime"));
        assertTrue(events("HandBack").get(0).getString("place").endsWith("(FlightRecorderTest.java:" + line + ")"));
        if (copies) {
            assertEquals("from objects", events("Copy").get(0).getString("direction"));
            assertEquals((4 + 8) * cells.length, events("Copy").get(0).getLong("bytes"), 100);
        } else {
            assertEquals(List.of(), events("Copy"));
        }
        assertEquals(List.of("[cpu, true]"), fields("Launch", "device", "threw"));
    }

    @Test
    void aRecordingFromTheCommandLineSeesTheModule() throws Exception {
        ChildJvm.run(scratch, List.of(), Squares.class, CPU, LIBRARY, "-XX:TieredStopAtLevel=1",
                "--module-path=" + ChildJvm.JAR, "--add-modules=dev.sunda",
                "-XX:StartFlightRecording:settings=none,filename=" + scratch.resolve("events.jfr"));
        assertEquals(List.of("[cpu, 1000]", "[cpu, 1000]"), fields("Launch", "device", "items"));
        assertEquals(1, events("Compile").size());
    }

    @Test
    void withoutARecordingNoEventClassIsLoaded() throws Exception {
        Path log = scratch.resolve("classes");
        ChildJvm.run(scratch, Squares.class, CPU, LIBRARY, "-Xlog:class+load:file=" + log);
        assertTrue(Files.readString(log).contains("dev.sunda.internal.report.Flight "));
        assertFalse(Files.readString(log).matches("(?s).*(report.Events|jdk.jfr.internal).*"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRuntimeNeedsNoRecorder(boolean isModule) throws Exception {
        ChildJvm child = isModule
                ? ChildJvm.run(scratch, List.of(), Squares.class, CPU, LIBRARY, "--module-path=" + ChildJvm.JAR,
                        "--limit-modules=dev.sunda", "--add-modules=dev.sunda")
                : ChildJvm.run(scratch, Squares.class, CPU, LIBRARY, "--limit-modules=java.base");
        assertEquals(Squares.SUM, child.fact("sum"));
        assertEquals("2", child.fact("cpuLaunches"));
    }
}
