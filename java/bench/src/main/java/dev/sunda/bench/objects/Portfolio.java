package dev.sunda.bench.objects;

import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Values a book of bonds, swaps and caps, each on the yield curve of its currency. */
final class Portfolio implements Job {
    enum Currency { USD, EUR, GBP, JPY }

    /** Zero rates, with straight lines between the tenors. */
    record Curve(double[] tenors, double[] rates) {
        double discount(double years) {
            int k = 1;
            while (k < tenors.length - 1 && tenors[k] < years) k++;
            double share = (years - tenors[k - 1]) / (tenors[k] - tenors[k - 1]);
            return Math.exp(-years * (rates[k - 1] + share * (rates[k] - rates[k - 1])));
        }
    }

    interface Instrument {
        double value(Curve curve);
    }

    record Bond(double coupon, int years) implements Instrument {
        @Override
        public double value(Curve curve) {
            double value = curve.discount(years);
            for (int half = 1; half <= 2 * years; half++) value += coupon / 2 * curve.discount(half / 2.0);
            return value;
        }
    }

    record Swap(double fixedRate, int years, boolean paysFixed) implements Instrument {
        @Override
        public double value(Curve curve) {
            double annuity = 0;
            for (int year = 1; year <= years; year++) annuity += curve.discount(year);
            double value = 1 - curve.discount(years) - fixedRate * annuity;
            return paysFixed ? value : -value;
        }
    }

    /** Bachelier's model, with a logistic curve for the normal distribution. */
    record Cap(double strike, double volatility, int years) implements Instrument {
        @Override
        public double value(Curve curve) {
            double value = 0, start = curve.discount(0.25);
            for (int quarter = 1; quarter < 4 * years; quarter++) {
                double end = curve.discount((quarter + 1) / 4.0), excess = 4 * (start / end - 1) - strike;
                double spread = volatility * Math.sqrt(quarter / 4.0), d = excess / spread;
                value += end / 4 * (excess / (1 + Math.exp(-1.702 * d)) + spread * 0.3989 * Math.exp(-d * d / 2));
                start = end;
            }
            return value;
        }
    }

    static final class Position {
        final Instrument instrument;
        final Currency currency;
        final double notional;
        double value;

        Position(Instrument instrument, Currency currency, double notional) {
            this.instrument = instrument;
            this.currency = currency;
            this.notional = notional;
        }
    }

    private final Map<Currency, Curve> curves = new EnumMap<>(Currency.class);
    private final List<Position> book = new ArrayList<>();

    Portfolio() {
        Random random = new Random(21);
        double[] tenors = {0, 0.5, 1, 2, 3, 5, 7, 10, 20, 30};
        for (Currency currency : Currency.values()) {
            curves.put(currency, new Curve(tenors, random.doubles(tenors.length, 0.01, 0.05).sorted().toArray()));
        }
        for (int k = 0; k < 100_000; k++) {
            double rate = random.nextDouble(0.01, 0.06);
            Instrument instrument = switch (random.nextInt(4)) {
                case 0 -> new Swap(rate, random.nextInt(2, 31), random.nextBoolean());
                case 1 -> new Cap(rate, random.nextDouble(0.005, 0.015), random.nextInt(1, 11));
                default -> new Bond(rate, random.nextInt(1, 31));
            };
            book.add(new Position(instrument, Currency.values()[random.nextInt(4)], 1e4 * random.nextInt(1, 500)));
        }
    }

    @Override
    public Object run(Engine engine) {
        engine.forEach(book, position ->
                position.value = position.notional * position.instrument.value(curves.get(position.currency)));
        return book.stream().mapToDouble(position -> position.value).toArray();
    }

    /** A named device has portable maths, and a swap's value is a small difference of large terms. */
    @Override
    public double tolerance() {
        return 1e-7;
    }
}
