package dev.sunda.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.function.IntConsumer;

/** Prices European call options by the Black-Scholes formula. One item is one option. */
public final class OptionPrices {
    private static final int OPTIONS = 2_000_000, OPTIONS_SAVED = 1000;
    private static final double RATE = 0.03, VOLATILITY = 0.25;

    /** Math.exp and Math.log may differ in the last place, and a price is the difference of terms up to 150. */
    private static final double TOLERANCE = 16 * Math.ulp(150.0);

    private final SplittableRandom random = new SplittableRandom(1);
    private final double[] spot = random.doubles(OPTIONS, 50, 150).toArray();
    private final double[] strike = random.doubles(OPTIONS, 50, 150).toArray();
    private final double[] years = random.doubles(OPTIONS, 0.1, 5).toArray();

    public static void main(String[] args) throws IOException {
        OptionPrices book = new OptionPrices();
        double[] expected = new double[OPTIONS];
        double[] prices = new double[OPTIONS];
        Race.run(String.format("Price %,d options", OPTIONS), OPTIONS,
                book.priceInto(expected), book.priceInto(prices));

        double largestDifference = 0;
        for (int i = 0; i < OPTIONS; i++) {
            largestDifference = Math.max(largestDifference, Math.abs(prices[i] - expected[i]));
        }
        if (!(largestDifference <= TOLERANCE)) {
            throw new AssertionError("a price differs from the parallel stream's by " + largestDifference);
        }
        System.out.printf("  prices differ by at most %.1e; the first %d are saved as %s%n",
                largestDifference, OPTIONS_SAVED, book.save(prices));
    }

    private IntConsumer priceInto(double[] prices) {
        return i -> prices[i] = callPrice(spot[i], strike[i], years[i]);
    }

    private static double callPrice(double spot, double strike, double years) {
        double spread = VOLATILITY * Math.sqrt(years);
        double d1 = (Math.log(spot / strike) + RATE * years) / spread + spread / 2;
        return spot * normalCdf(d1) - strike * Math.exp(-RATE * years) * normalCdf(d1 - spread);
    }

    /** A polynomial approximation, good to about seven decimal places. */
    private static double normalCdf(double x) {
        double t = 1 / (1 + 0.2316419 * Math.abs(x));
        double poly = t * (0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
        double tail = poly * Math.exp(-x * x / 2) / Math.sqrt(2 * Math.PI);
        return x > 0 ? 1 - tail : tail;
    }

    private Path save(double[] prices) throws IOException {
        List<String> lines = new ArrayList<>(List.of("spot,strike,years,price"));
        for (int i = 0; i < OPTIONS_SAVED; i++) {
            lines.add(String.format(Locale.ROOT, "%.4f,%.4f,%.4f,%.4f", spot[i], strike[i], years[i], prices[i]));
        }
        return Files.write(Outputs.file("prices.csv"), lines);
    }

    private OptionPrices() {}
}
