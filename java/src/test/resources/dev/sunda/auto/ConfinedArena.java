import dev.sunda.Placement;
import dev.sunda.Sunda;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.IntBuffer;

/** Uses a confined arena, shared ones that close while the compiler is at work, and a virtual thread's confined one. */
public class ConfinedArena {
    private static final int ITEMS = 200_000;

    record Holder(IntBuffer buffer) {}

    public static void main(String[] arguments) throws InterruptedException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment segment = arena.allocate(4L * ITEMS, 4);
            Holder holder = new Holder(segment.asByteBuffer().asIntBuffer());
            for (int launch = 0; launch < 3; launch++) {
                Sunda.forEach(ITEMS, i -> holder.buffer().put(i, 0));
                Sunda.forEach(ITEMS, i -> segment.setAtIndex(ValueLayout.JAVA_INT, i, i));
            }
            System.out.println("last=" + segment.getAtIndex(ValueLayout.JAVA_INT, ITEMS - 1));
        }
        for (long before = Sunda.statistics().launches("cpu"); Sunda.statistics().launches("cpu") == before; ) {
            try (Arena arena = Arena.ofShared()) {
                MemorySegment segment = arena.allocate(4L * ITEMS, 4);
                Sunda.forEach(ITEMS, i -> segment.setAtIndex(ValueLayout.JAVA_INT, i, 2 * i));
            }
        }
        Thread.ofVirtual().start(ConfinedArena::readsInCodeThatIsNotCompiled).join();
    }

    private static void readsInCodeThatIsNotCompiled() {
        try (Arena arena = Arena.ofConfined(); Placement placement = Sunda.placeOn("cpu", 1)) {
            MemorySegment text = arena.allocateFrom("hello");
            int[] out = new int[1000];
            Sunda.forEach(out.length, i -> out[i] = i == 77 ? lengthOf(text) : i);
            System.out.println("onVirtualThread=" + out[77]);
        }
    }

    private static synchronized int lengthOf(MemorySegment text) {
        return text.getString(0).length();
    }
}
