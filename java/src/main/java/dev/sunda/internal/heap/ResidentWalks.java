package dev.sunda.internal.heap;

import dev.sunda.internal.device.Residency;
import dev.sunda.internal.device.ResidentScope;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The walks that later launches on a named GPU use again, and whose columns stay there as resident arrays do.
 *
 * <p>Such a walk changes no object, and has met only objects that scopes name. So it holds until a scope is updated or
 * closed, a launch writes what it has read, or code of the user's runs elsewhere, which ends an <em>epoch</em>. A table
 * of rows may change unannounced, and is compared with a copy at each use.
 */
public final class ResidentWalks {
    /** Stands for a time at which no walk may be kept or used again. */
    static final long NO_EPOCH = -1;

    private static final int MOST = 64;

    /** The least recently used first. It guards {@link #changes} too. */
    private static final List<Kept> KEPT = new ArrayList<>();

    /** Counts all that may have spoilt a walk which is under way. */
    private static long changes;

    private record Table(Object[] rows, Object[] copy) {}

    private record Kept(Schema schema, Object[] objects, long epoch, Walk walk, List<Table> tables,
            Set<ResidentScope> scopes, Object[] columns, Object[] report) {
        /** Arrays that are inputs matter only to a walk that may meet them again. */
        boolean isFor(Schema wanted, Object[] given) {
            return schema == wanted && objects.length == given.length
                    && startAlike(objects, given, walk.meetsArrays() ? given.length : schema.roots().length);
        }

        boolean isCurrent(long now) {
            boolean isCurrent = epoch == now;
            for (Table table : tables) {
                isCurrent &= startAlike(table.rows, table.copy, table.copy.length);
            }
            return isCurrent;
        }
    }

    private static boolean startAlike(Object[] one, Object[] other, int count) {
        for (int index = 0; index < count; index++) {
            if (one[index] != other[index]) {
                return false;
            }
        }
        return true;
    }

    /** Comes before a walk that may be offered. */
    static long changes() {
        synchronized (KEPT) {
            return changes;
        }
    }

    /** The report of an earlier walk of these objects that still holds, or null. */
    static Object[] find(Schema schema, Object[] objects, long epoch) {
        Kept found = null;
        synchronized (KEPT) {
            for (int index = KEPT.size() - 1; index >= 0 && found == null; index--) {
                if (KEPT.get(index).isFor(schema, objects)) {
                    KEPT.add(found = KEPT.remove(index));
                }
            }
        }
        Kept known = found;
        if (known != null && !known.isCurrent(epoch)) {
            drop(each -> each == known || each.epoch < epoch);
            return null;
        }
        return known == null ? null : known.report;
    }

    /**
     * Returns the report of a walk, which it keeps if it can.
     *
     * @param before the {@link #changes} when the walk began
     */
    static Object[] offer(
            Schema schema, Object[] objects, long epoch, long before, Walk walk, Function<Walk, Object[]> reporter) {
        List<Table> tables = new ArrayList<>();
        Set<ResidentScope> scopes = new HashSet<>();
        if (!walk.isOnlyAView() || !walk.hasOnly(object -> isNamed(object, scopes, tables)) || scopes.isEmpty()) {
            return reporter.apply(walk);
        }
        Object[] columns = walk.freeze();
        Kept fresh = new Kept(schema, objects, epoch, walk, tables, scopes, columns, reporter.apply(walk));
        Residency.name(columns);
        Kept surplus;
        synchronized (KEPT) {
            KEPT.add(fresh);
            surplus = changes != before ? fresh : KEPT.size() > MOST ? KEPT.get(0) : null;
            KEPT.removeIf(each -> each == surplus);
        }
        if (surplus != null) {
            Residency.release(surplus.columns);
        }
        return fresh.report;
    }

    /** Adds what the walk relies on for this object. */
    private static boolean isNamed(Object object, Set<ResidentScope> scopes, List<Table> tables) {
        ResidentScope scope = Residency.scopeOf(object);
        if (scope == null) {
            return false;
        }
        scopes.add(scope);
        if (object instanceof Object[] rows && Residency.holdsPrimitives(rows.getClass())) {
            tables.add(new Table(rows, rows.clone()));
        }
        return true;
    }

    /** Comes after a walk has written its changes back. */
    static void dropThoseSpoiltBy(Walk writer) {
        drop(each -> writer.mayChangeWhatIsReadBy(each.walk));
    }

    /** Comes after a scope has stopped naming its objects. */
    public static void dropThoseOf(ResidentScope scope) {
        drop(each -> each.scopes.contains(scope));
    }

    public static void dropAll() {
        drop(each -> true);
    }

    /** A launch that is still using one of them copies its columns. */
    private static void drop(Predicate<Kept> isSpoilt) {
        List<Object> columns = new ArrayList<>();
        synchronized (KEPT) {
            changes++;
            for (Iterator<Kept> all = KEPT.iterator(); all.hasNext(); ) {
                Kept each = all.next();
                if (isSpoilt.test(each)) {
                    all.remove();
                    columns.addAll(List.of(each.columns));
                }
            }
        }
        if (!columns.isEmpty()) {
            Residency.release(columns.toArray());
        }
    }

    private ResidentWalks() {}
}
