package dev.sunda.internal.heap;

import java.util.List;

/** Ends a walk over objects that its kernel cannot run on. */
@SuppressWarnings("serial")
abstract sealed class Unfit extends RuntimeException {
    private Unfit(String message) {
        super(message, null, false, false);
    }

    static final class NewClasses extends Unfit {
        record Stranger(int zone, Class<?> type) {}

        final List<Stranger> strangers;

        NewClasses(List<Stranger> strangers) {
            super(null);
            this.strangers = strangers;
        }
    }

    static final class SharedReferenceArray extends Unfit {
        SharedReferenceArray() {
            super(null);
        }
    }

    /** A trial's time has run out. */
    static final class Overdue extends Unfit {
        Overdue() {
            super(null);
        }
    }

    static final class TooLarge extends Unfit {
        /** The reason is worded to follow "because". */
        TooLarge(String reason) {
            super(reason);
        }
    }
}
