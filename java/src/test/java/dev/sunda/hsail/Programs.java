package dev.sunda.hsail;

import dev.sunda.Device;
import dev.sunda.OffloadException;
import dev.sunda.Sunda;
import dev.sunda.ptx.PtxBackend;

/** What {@link LifecycleTest} runs in JVMs of their own. */
final class Programs {
    static void fill(int[] out, int i) {
        out[i] = i;
    }

    private static String failureOf(Runnable action) {
        try {
            action.run();
            return "none";
        } catch (OffloadException failure) {
            return failure.getMessage();
        }
    }

    static final class WithoutDevice {
        public static void main(String[] arguments) {
            HsailBackend backend = HsailBackend.instance();
            System.out.println("initialized=" + (backend.isDeviceInitialized() || HsailBackend.initialize()));
            System.out.println("reason=" + backend.getInitializationFailure().orElseThrow());
            System.out.println("generate=" + failureOf(() -> HsailBackend.generateKernel(new byte[1], "k")));
            System.out.println("install=" + failureOf(() -> Kernels.install(Programs.class, "fill")));
            System.out.println("forEach=" + failureOf(() -> Sunda.forEach(1, i -> {})));
            System.out.println("text=" + backend.compileKernel(Kernels.method(Programs.class, "fill")).split(":")[0]);
        }
    }

    static final class ListsDevices {
        public static void main(String[] arguments) {
            System.out.println("before=" + Sunda.initializedGpuCount());
            for (Device device : Sunda.devices()) {
                System.out.printf("%s=%s|%s|%d|%d|%s%n", device.id().replace(":", ""), device.architecture(),
                        device.name(), device.processors(), device.memoryBytes(), device.absence().orElse("present"));
            }
            System.out.println("architectures=" + Sunda.gpuArchitectures());
            System.out.println("listed=" + Sunda.initializedGpuCount());
            PtxBackend.instance();
            System.out.println("after=" + Sunda.initializedGpuCount());
        }
    }

    /** Ends while a daemon is still launching, and launches once more from a hook, after Sunda's own. */
    static final class ExitsWhileBusy {
        public static void main(String[] arguments) {
            Kernels.assemble("released", "", "").invalidate();
            InstalledKernel fill = Kernels.install(Programs.class, "fill");
            int[] out = new int[100_000];
            Thread daemon = new Thread(() -> failureOf(() -> {
                while (true) fill.execute(out.length, out);
            }));
            daemon.setDaemon(true);
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                while (fill.isValid()) Thread.yield();
                System.out.println("late=" + failureOf(() -> Sunda.forEach(1, i -> {})));
            }));
            Sunda.forEach(out.length, i -> out[i]++);
            daemon.start();
        }
    }

    static final class RunsASlice {
        public static void main(String[] arguments) {
            OwnHsailTest own = new OwnHsailTest();
            own.everyTypeArrivesInItsPlace();
            own.badTextIsRefusedByName();
            own.whereParametersCannotBeCheckedOkrasFailureIsReported();
            own.staleAndUnknownHandlesAreToldApart();
            MethodsTest methods = new MethodsTest();
            methods.aLastIntIsTheIndex();
            methods.theLowestItemThrowsAndItsEarlierStoreStands();
            methods.aReceiverComesFirstAndALoneArrayOfRowsIsOneArgument();
            methods.badArgumentsAreNamed();
            System.out.println("name=" + Sunda.devices().stream()
                    .filter(device -> device.id().equals("hsail")).findAny().orElseThrow().name());
        }
    }

    private Programs() {}
}
