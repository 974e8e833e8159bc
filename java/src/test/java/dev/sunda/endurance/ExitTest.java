package dev.sunda.endurance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** {@link CollectorsTest} has the exit amid launches on a named device. */
@Tag("every-device")
@Tag("endurance")
@Tag("slow")
class ExitTest {
    @OnEveryDevice
    void launchesOutliveTheGpuThatAutoChose(Device device, @TempDir Path scratch) throws Exception {
        assumeTrue(device.name().equals("ptx") || device.name().equals("hsail"), "only a GPU is closed at exit");
        assertEquals("true", Life.run(scratch, device.name(), Draining.class).fact("drained"));
    }
}
