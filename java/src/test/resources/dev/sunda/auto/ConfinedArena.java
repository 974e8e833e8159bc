import dev.sunda.Sunda;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.IntBuffer;

/** Uses arenas under the default device: a confined one, and shared ones that close while the compiler is at work. */
public class ConfinedArena {
    private static final int ITEMS = 200_000;

    record Holder(IntBuffer buffer) {}

    public static void main(String[] arguments) {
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
    }
}
