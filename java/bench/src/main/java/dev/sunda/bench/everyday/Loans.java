package dev.sunda.bench.everyday;

import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Loans' balances in {@code BigDecimal}, or their discounted payments on a {@code java.time} schedule. */
final class Loans implements Job {
    record Loan(BigDecimal principal, BigDecimal monthlyRate, LocalDate start, int months) {
        double interestPaid() {
            BigDecimal balance = principal, paid = BigDecimal.ZERO;
            BigDecimal instalment = principal.divide(BigDecimal.valueOf(months), 2, RoundingMode.HALF_EVEN);
            for (int month = 0; month < months; month++) {
                paid = paid.add(balance.multiply(monthlyRate).setScale(2, RoundingMode.HALF_EVEN));
                balance = balance.subtract(instalment);
            }
            return paid.doubleValue();
        }

        double annuity() {
            double value = 0;
            for (int month = 1; month <= months; month++) {
                LocalDate due = start.plusMonths(month);
                while (due.getDayOfWeek() == DayOfWeek.SATURDAY || due.getDayOfWeek() == DayOfWeek.SUNDAY) {
                    due = due.plusDays(1);
                }
                value += Math.exp(-0.03 * ChronoUnit.DAYS.between(start, due) / 365);
            }
            return value;
        }
    }

    private final boolean dates;
    private final Random random = new Random(11);
    private final List<Loan> loans = IntStream.range(0, 200_000)
            .mapToObj(i -> new Loan(
                    BigDecimal.valueOf(100_000 + random.nextInt(50_000_000), 2),
                    BigDecimal.valueOf(1000 + random.nextInt(7000), 6),
                    LocalDate.of(2020, 1, 1).plusDays(random.nextInt(2000)),
                    12 * (1 + random.nextInt(20))))
            .toList();

    Loans(boolean dates) {
        this.dates = dates;
    }

    @Override
    public Object run(Engine engine) {
        double[] values = new double[loans.size()];
        if (dates) engine.forEach(values.length, i -> values[i] = loans.get(i).annuity());
        else engine.forEach(values.length, i -> values[i] = loans.get(i).interestPaid());
        return values;
    }

    @Override
    public double tolerance() {
        return dates ? 1e-13 : 0;
    }
}
