package dev.sunda.internal.heap;

import dev.sunda.internal.device.Residency;
import dev.sunda.internal.heap.Unfit.NewClasses.Stranger;
import java.util.List;

/** What {@code src/jvm/walker.rs} calls, by name and descriptor. A launch's arrays cross in one call. */
final class Walker {
    /** The first word of a report. */
    private static final int DONE = 0, NEW_CLASSES = 1, SHARED_REFERENCE_ARRAY = 2, TOO_LARGE = 3, OVERDUE = 4;

    /** A report's results: its words, the walk or a message, and then what the words describe. */
    private static final int WORDS = 0, SUBJECT = 1, LISTED = 2;

    /** The words of a finished walk's report before those of its inputs, and those for each handle after them. */
    private static final int HEAD = 5, PER_HANDLE = 4;

    static Schema prepare(int[] words, Object[] members) {
        return new SchemaReader(words, members).schema();
    }

    static VolatileLog newLog(int[] supplies) {
        return new VolatileLog(supplies);
    }

    static int endPass(VolatileLog log) {
        return log.endPass();
    }

    static Object[] walk(Schema schema, Object[] objects, int items, int objectBudget, int elementBudget, int width,
            VolatileLog log, long nanos, boolean mayCollect, long epoch) {
        boolean mayKeep = epoch != ResidentWalks.NO_EPOCH && log == null && Residency.mayKeepData();
        Object[] known = mayKeep ? ResidentWalks.find(schema, objects, epoch) : null;
        if (known != null) {
            return known;
        }
        try {
            long changes = mayKeep ? ResidentWalks.changes() : 0;
            Allowance allowance = new Allowance(nanos, mayCollect);
            Walk walk = Walk.of(schema, objects, items, objectBudget, elementBudget, width, log, allowance);
            return mayKeep ? ResidentWalks.offer(schema, objects, epoch, changes, walk, Walker::report) : report(walk);
        } catch (Unfit.NewClasses unfit) {
            return report(unfit.strangers);
        } catch (Unfit.SharedReferenceArray unfit) {
            return new Object[] {new int[] {SHARED_REFERENCE_ARRAY}};
        } catch (Unfit.Overdue unfit) {
            return new Object[] {new int[] {OVERDUE}};
        } catch (Unfit.TooLarge unfit) {
            return new Object[] {new int[] {TOO_LARGE}, unfit.getMessage()};
        }
    }

    static void writeBack(Walk walk) {
        try {
            walk.writeBack();
        } finally {
            if (Residency.mayKeepData() && walk.changesObjects()) {
                ResidentWalks.dropThoseSpoiltBy(walk);
            }
        }
    }

    static Object object(Walk walk, int zone, int number) {
        return walk.object(zone, number);
    }

    static void release(Walk walk) {
        walk.release();
    }

    private static Object[] report(Walk walk) {
        List<Buffer> buffers = walk.buffers();
        int inputs = walk.words().length;
        int[] words = new int[HEAD + inputs + PER_HANDLE * buffers.size()];
        Object[] results = new Object[LISTED + buffers.size()];
        boolean isWorthKeeping = false;
        for (Buffer buffer : buffers) {
            if (buffer != null) {
                int at = HEAD + inputs + PER_HANDLE * (buffer.handle - 1);
                words[at] = buffer.length;
                words[at + 1] = buffer.kind.ordinal();
                words[at + 2] = bit(buffer.isReadAsRow);
                words[at + 3] = bit(buffer.rowWriteBack != null);
                results[LISTED + buffer.handle - 1] = buffer.array;
                isWorthKeeping |= buffer.isWorthKeeping();
            }
        }
        int[] head = {DONE, walk.window(), bit(walk.isWritten()), bit(isWorthKeeping), inputs};
        System.arraycopy(head, 0, words, 0, HEAD);
        System.arraycopy(walk.words(), 0, words, HEAD, inputs);
        results[WORDS] = words;
        results[SUBJECT] = walk;
        return results;
    }

    private static Object[] report(List<Stranger> strangers) {
        int[] words = new int[1 + strangers.size()];
        Object[] results = new Object[LISTED + strangers.size()];
        words[0] = NEW_CLASSES;
        for (int index = 0; index < strangers.size(); index++) {
            words[1 + index] = strangers.get(index).zone();
            results[LISTED + index] = strangers.get(index).type();
        }
        results[WORDS] = words;
        return results;
    }

    private static int bit(boolean flag) {
        return flag ? 1 : 0;
    }

    private Walker() {}
}
