package dev.sunda.internal.loader;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.ChildJvm;
import dev.sunda.OffloadException;
import dev.sunda.Sunda;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KnownVmsTest {
    private static final String HOTSPOT = "OpenJDK 64-Bit Server VM";

    /** What {@code Integer.class} answers on a JDK that has value classes. */
    public record BoxClass(boolean isValue) {}

    @Test
    void onlyHotSpotWithoutValueObjectsIsKnown() {
        assertEquals(Optional.empty(), KnownVms.obstacle());
        assertEquals(Optional.empty(), KnownVms.obstacle("Java HotSpot(TM) 64-Bit Server VM", "21+35", Integer.class));
        assertEquals(Optional.empty(), KnownVms.obstacle(HOTSPOT, "28+1", new BoxClass(false)));
        assertTrue(KnownVms.obstacle(HOTSPOT, "28+1", new BoxClass(true)).orElseThrow().contains("value classes"));
        assertTrue(KnownVms.obstacle(HOTSPOT, "23-valhalla+1-90", Integer.class).isPresent());
        for (String name : List.of("Eclipse OpenJ9 VM", "Zing 64-Bit Tiered VM", "Substrate VM", "")) {
            assertTrue(KnownVms.obstacle(name, "21", Integer.class).isPresent(), name);
        }
    }

    static final class OnAnotherVm {
        public static void main(String[] arguments) {
            System.setProperty("java.vm.name", "Eclipse OpenJ9 VM");
            int[] out = new int[4];
            for (int launch = 0; launch < 2; launch++) Sunda.forEach(out.length, i -> out[i] += i);
            System.out.println("out=" + Arrays.toString(out));
            System.setProperty("sunda.strict", "true");
            try {
                Sunda.forEach(out.length, i -> out[i]++);
            } catch (OffloadException refusal) {
                System.out.println("strict=" + refusal.getMessage());
            }
        }
    }

    @Test
    void anotherVmRunsLambdasItselfAndSaysSoOnce(@TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.run(scratch, OnAnotherVm.class, "-Dsunda.device=cpu");
        String reason = "the VM is \"Eclipse OpenJ9 VM\", and Sunda knows only HotSpot";
        assertEquals("[0, 2, 4, 6]", child.fact("out"));
        assertEquals(reason, child.fact("strict"));
        assertEquals(List.of("sunda: lambdas run on the JVM, because " + reason), child.log());
    }
}
