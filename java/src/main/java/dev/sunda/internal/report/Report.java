package dev.sunda.internal.report;

import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.launch.KernelCache;
import dev.sunda.internal.launch.Wrapper;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What {@code -Dsunda.report=true} prints at exit: where each lambda and stream ran, for how long, and why. */
public final class Report {
    public static final boolean IS_WANTED = isWanted();

    /** Later lambdas are not reported, so that a program which keeps making classes does not run out of memory. */
    private static final int MOST_LINES = 10_000;

    public static final String NAME_A_DEVICE = "name a device, as in -Dsunda.device=cpu, to compile it at once";
    public static final String TOO_BRIEF = "it ran too briefly to earn a compilation; " + NAME_A_DEVICE;

    /** The starts of the names of classes that no user has written. */
    private static final List<String> NOT_USERS =
            List.of("java.", "jdk.", "sun.", "dev.sunda.internal.", "dev.sunda.Sunda");

    private static final List<Line> LINES = new ArrayList<>();
    private static final Map<String, Line> LEFT_ALONE = new ConcurrentHashMap<>();
    private static final ClassValue<AtomicReference<Line>> OF_SUBJECTS = new ClassValue<>() {
        @Override
        protected AtomicReference<Line> computeValue(Class<?> type) {
            return new AtomicReference<>();
        }
    };

    private static boolean isWanted() {
        String value = System.getProperty("sunda.report", "false").strip();
        boolean isWanted = value.isEmpty() || value.equalsIgnoreCase("true");
        if (!isWanted && !value.equalsIgnoreCase("false")) {
            System.err.println(
                    "sunda: there is no report, because sunda.report must be true or false, but is \"" + value + "\"");
        }
        try {
            if (isWanted) {
                Runtime.getRuntime().addShutdownHook(new Thread(Report::print, "sunda-report"));
            }
            return isWanted;
        } catch (IllegalStateException | SecurityException exitingOrBarred) {
            return false;
        }
    }

    /**
     * The line of a function of the user's. The first call must come from the thread that the user's code is on.
     *
     * @param noun what the line calls it
     */
    public static Line of(Object subject, String noun) {
        AtomicReference<Line> known = OF_SUBJECTS.get(subject.getClass());
        if (known.get() == null && known.compareAndSet(null, new Line(caller(Wrapper.nameOf(subject)), noun))) {
            list(known.get());
        }
        return known.get();
    }

    /** Has the launches of one more function count for a line, unless it has its own. */
    public static void share(Object subject, Line line) {
        OF_SUBJECTS.get(subject.getClass()).compareAndSet(null, line);
    }

    /** The line to which a launch of this body belongs, if there is one. */
    public static Optional<Line> ofBody(Object body) {
        return Optional.ofNullable(IS_WANTED ? OF_SUBJECTS.get(Wrapper.subjectOf(body).getClass()).get() : null);
    }

    /** @param reason worded to follow "because" */
    public static Line ofStreamLeftAlone(String reason) {
        String place = caller("");
        if (LEFT_ALONE.size() >= MOST_LINES) {
            return new Line(place, "stream");
        }
        return LEFT_ALONE.computeIfAbsent(place + reason, unknown -> {
            Line line = new Line(place, "stream");
            line.explain(0, () -> reason);
            list(line);
            return line;
        });
    }

    private static void list(Line line) {
        synchronized (LINES) {
            if (LINES.size() < MOST_LINES) {
                LINES.add(line);
            }
        }
    }

    /**
     * The innermost call in the class where the lambda is written, or else in any of the user's, and that class.
     * The native library finds this method by name and descriptor.
     */
    private static String caller(String host) {
        List<StackTraceElement> calls = Stream.of(new Throwable().getStackTrace())
                .filter(call -> NOT_USERS.stream().noneMatch(call.getClassName()::startsWith))
                .toList();
        return Stream.concat(calls.stream().filter(call -> call.getClassName().equals(host)), calls.stream())
                .map(call -> call.getClassName() + "." + call.getMethodName() + "("
                        + Objects.requireNonNullElse(call.getFileName(), "Unknown Source")
                        + (call.getLineNumber() < 0 ? "" : ":" + call.getLineNumber()) + ")"
                        + (host.isEmpty() || call.getClassName().equals(host) ? "" : ", for " + host))
                .findFirst()
                .orElse(host.isEmpty() ? "a line that is not known" : host);
    }

    private static void print() {
        List<Line.Text> texts;
        synchronized (LINES) {
            texts = new ArrayList<>(LINES.stream().map(Line::text).toList());
        }
        texts.sort(Comparator.comparingLong(text -> -text.nanos));
        texts.forEach(text -> System.err.println("sunda: " + text.words.replaceAll("\\p{Cc}", " ")));
    }

    /** What is known of one lambda or stream. */
    public static final class Line {
        private record Text(long nanos, String words) {}

        private final String place, noun;
        private final Map<DeviceKind, Long> onDevices = new EnumMap<>(DeviceKind.class);
        private final Set<KernelCache> kernels = new LinkedHashSet<>();
        private Supplier<String> reason = () -> TOO_BRIEF;
        private String advice = "";
        private long runs, items, nanos, weight;

        private Line(String place, String noun) {
            this.place = place;
            this.noun = noun;
        }

        /** @param count negative if it is not known */
        public void time(long count, Runnable work) {
            synchronized (this) {
                runs++;
                items += Math.max(count, 0);
            }
            long start = System.nanoTime();
            try {
                work.run();
            } finally {
                synchronized (this) {
                    nanos += System.nanoTime() - start;
                }
            }
        }

        /** Gives the reason, worded to follow "because", unless one has more weight. It must keep no data alive. */
        public synchronized void explain(long newWeight, Supplier<String> newReason) {
            if (newWeight >= weight) {
                weight = newWeight;
                reason = newReason;
            }
        }

        /** Ends the line with something that the user might do. */
        public synchronized void advise(String words) {
            advice = "; " + words;
        }

        /** For a device that was offered the work, and took so many items. */
        public synchronized void noteOffer(KernelCache cache, DeviceKind device, long taken) {
            kernels.add(cache);
            if (taken > 0) {
                onDevices.merge(device, taken, Long::sum);
            }
        }

        private synchronized Text text() {
            StringBuilder words = new StringBuilder(String.format(Locale.ROOT, "%s: a %s ran %s%s in %,.1f ms,", place,
                    noun, runs == 1 ? "once" : String.format(Locale.ROOT, "%,d times", runs),
                    items == 0 ? "" : String.format(Locale.ROOT, " for %,d item%s", items, items == 1 ? "" : "s"),
                    nanos / 1e6));
            long total = Math.max(items, onDevices.values().stream().mapToLong(Long::longValue).sum()), rest = total;
            for (Map.Entry<DeviceKind, Long> each : onDevices.entrySet()) {
                long share = each.getValue() == total ? 0 : Math.max(1, (long) (100.0 * each.getValue() / total));
                words.append(share == 0 ? "" : " " + share + "%").append(" on ").append(each.getKey()).append(',');
                rest -= each.getValue();
            }
            words.append(onDevices.isEmpty() ? " on the JVM," : rest > 0 ? " the rest on the JVM," : "");
            Optional<String> warning =
                    kernels.stream().map(KernelCache::lastWarning).filter(Objects::nonNull).findFirst();
            String refusal = "a lambda runs on the JVM, because ";
            if (warning.filter(text -> text.startsWith(refusal)).isPresent()) {
                words.append(" because ").append(warning.get().substring(refusal.length()));
                words.append("; keep that out of the lambda to let a device run it");
            } else {
                words.append(" because ").append(reason.get()).append(warning.map(text -> "; " + text).orElse(""));
            }
            return new Text(nanos, words + advice);
        }
    }

    private Report() {}
}
